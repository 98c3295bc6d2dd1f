"""Descriptors of molecules, from their SMILES. They need RDKit, which is an extra."""

from functools import cache
from importlib.util import find_spec

import numpy as np

from nextbatch.errors import InputError

# Size, shape, polarity and electronic structure, by their names in RDKit.
DESCRIPTORS = (
    *("MolWt", "HeavyAtomCount", "LabuteASA", "MolMR", "MolLogP", "TPSA", "FractionCSP3"),
    *("NumHDonors", "NumHAcceptors", "NumHeteroatoms", "NumRotatableBonds", "NumAromaticRings", "RingCount"),
    *("BalabanJ", "BertzCT", "HallKierAlpha", "Kappa2", "MaxPartialCharge", "MinPartialCharge"),
    *("MaxEStateIndex", "MinEStateIndex"),
)
FINGERPRINT_RADIUS, FINGERPRINT_BITS = 2, 1024


def has_rdkit() -> bool:
    return find_spec("rdkit") is not None


@cache
def molecule_descriptors(smiles: str) -> tuple[np.ndarray, np.ndarray]:
    """Gives the `DESCRIPTORS`, with NaN where one is undefined, and the counts of Morgan's fingerprint."""
    from rdkit import Chem, rdBase
    from rdkit.Chem import Descriptors, rdFingerprintGenerator

    with rdBase.BlockLogs():
        if not smiles.strip() or (molecule := Chem.MolFromSmiles(smiles)) is None:
            raise InputError(f"'{smiles[:80]}' is not a SMILES that RDKit can read.")
        numbers = np.array([getattr(Descriptors, name)(molecule) for name in DESCRIPTORS], float)
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=FINGERPRINT_RADIUS, fpSize=FINGERPRINT_BITS)
    return np.where(np.isfinite(numbers), numbers, np.nan), morgan.GetCountFingerprintAsNumPy(molecule)
