"""The role that a draft gives each column. All tables are simulated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextbatch import InputError
from nextbatch.sheets import Upload, draft, read_records
from nextbatch.space.levels import setting_levels
from nextbatch.space.objections import objections
from nextbatch.space.quantities import compute, values_of
from nextbatch.space.space import space_of
from nextbatch.spec.file import load_spec, parse_spec

ROWS = 24


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture
def table(rng):
    """Two settings, then whatever is given, then the goal."""

    def make(columns=(), after=()):
        first = {"Bake": rng.choice([80, 100, 120, 140], ROWS), "Draw": rng.choice([5, 10, 20], ROWS)}
        goal = {"Gloss": rng.normal(60, 9, ROWS).round(1)}
        return pd.DataFrame({**first, **dict(columns), **goal, **dict(after)})

    return make


def csv(frame):
    return Upload("lab.csv", frame.to_csv(index=False).encode())


def drafted(frame, goal="Gloss", **options):
    """The draft, its spec, and the table as that spec reads it."""
    found = draft(csv(frame), goals={goal: "max"}, **options)
    spec = parse_spec(found.text)
    assert spec == load_spec(found.data["spec"])
    return found, spec, read_records(csv(frame), spec, lenient=True)


def roles(found):
    return {column.header: column.role + "?" * (not column.sure) for column in found.columns}


def test_measured_columns_are_results_whatever_their_names(table, rng):
    current, voltage, room = (rng.normal(mean, mean / 12, ROWS).round(3) for mean in (21, 1.1, 44))
    frame = table({"Jq": current, "Uz": voltage}).assign(Gloss=(current * voltage).round(2))
    frame.insert(2, "Lab air", room.round(1))
    found, spec, _ = drafted(frame)
    assert spec.variables == ["Bake", "Draw"]
    assert [roles(found)[name] for name in ("Lab air", "Jq", "Uz")] == ["result"] * 3


def test_settings_that_an_optimiser_chose_are_not_taken_for_results(rng):
    frame = pd.DataFrame({name: rng.normal(0.5, 0.5, 40).clip(0, 1).round(4) for name in ("a", "b", "c")})
    assert list(roles(drafted(frame.assign(Gloss=rng.normal(size=40)))[0]).values())[:3] == ["setting"] * 3


def test_what_differs_between_replicates_or_fails_with_the_goal_is_a_result(rng):
    recipes = pd.DataFrame({name: rng.integers(10, 90, ROWS) for name in ("a", "b", "c")})
    frame = pd.concat([recipes] * 2).assign(spots=rng.random(2 * ROWS), Gloss=rng.normal(60, 9, 2 * ROWS))
    assert roles(drafted(frame)[0])["spots"] == "result"
    worked = np.arange(ROWS) % 6 == 0
    frame = recipes.assign(Gloss=worked * rng.normal(60, 9, ROWS), life=worked * rng.normal(9, 1, ROWS))
    assert drafted(frame)[1].variables == ["a", "b", "c"]


def test_the_stage_of_a_campaign_and_rows_of_symbols_are_no_settings(table):
    frame = table({"Kind": ["Initial"] * 8 + ["BO"] * 16})
    above = pd.DataFrame([["x1", "x2", "-", "y"], ["°C", "mm/s", "-", "%"]], columns=frame.columns)
    _, spec, reading = drafted(pd.concat([above, frame]))
    assert (spec.units, len(reading.records)) == ({"Bake": "°C", "Draw": "mm/s", "Gloss": "%"}, ROWS)


def test_columns_that_cannot_be_varied_by_themselves_are_left_out_with_a_word(table, rng):
    tip = rng.choice([18, 21, 25], ROWS)
    bore = [{18: 0.84, 21: 0.51, 25: 0.26}[gauge] for gauge in tip]
    dosed = rng.choice(rng.normal(0.25, 0.0005, 6), ROWS)
    found = roles(drafted(table({"Gauge": tip, "Bore": bore, "Base": dosed}))[0])
    assert (found["Gauge"], found["Bore"], found["Base"]) == ("setting", "ignored?", "ignored?")


def test_no_setting_is_dropped_for_its_name(table, rng):
    named = {
        "Sulfur source": rng.choice(["thiourea", "Na2S", "DMS"], ROWS),
        "NO2 (ppm)": rng.choice([10, 50, 200], ROWS),
        "Ligand ID": rng.choice(["L1", "L2", "L3"], ROWS),
    }
    assert {roles(drafted(table(named))[0])[name] for name in named} == {"setting"}


def test_counters_are_labels_and_a_row_of_types_is_no_header(table, rng):
    frame = table()
    frame.insert(0, "Shuffled", rng.permutation(ROWS) + 1)
    frame.insert(1, "Cond", np.arange(ROWS) + 70)
    assert list(roles(drafted(frame)[0]).values()) == ["label", "label", "setting", "setting", "result"]
    typed = pd.concat([pd.DataFrame([["KIND", *["FLOAT"] * 4]], columns=frame.columns), frame])
    _, spec, reading = drafted(typed)
    assert (spec.variables, len(reading.records)) == (["Bake", "Draw"], ROWS)


def test_a_setting_after_the_results_is_owned_to_be_unsure_until_the_user_says(table, rng):
    frame = table(after={"Coats": rng.integers(1, 4, ROWS)})
    found, _, _ = drafted(frame)
    assert roles(found)["Coats"].endswith("?") and "UNSURE: 'Coats'" in found.text
    for role in ("setting", "result", "ignored", "context", "label"):
        found, spec, _ = drafted(frame, roles={"coats": role})
        assert roles(found)["Coats"] == role
        assert ("Coats" in spec.settings) == (role in ("setting", "context"))


@pytest.mark.parametrize("role", ["part", "computed", "property"])
def test_a_role_that_cannot_hold_is_refused(table, role):
    with pytest.raises(InputError, match="column 'Draw' cannot be"):
        draft(table(), roles={"Draw": role})


@pytest.mark.parametrize("goal", ["Haze", "Haze 2", "Haze 1 (%)"])
def test_replicates_side_by_side_are_one_result(table, rng, goal):
    truth = rng.uniform(10, 60, ROWS)
    frame = table({f"Haze {n} (%)": (truth + rng.normal(0, 2, ROWS)).round(1) for n in (1, 2, 3)})
    _, spec, reading = drafted(frame.drop(columns="Gloss"), goal)
    assert (spec.variables, spec.targets["Haze"].unit) == (["Bake", "Draw"], "%")
    assert [record.results["Haze"] for record in reading.records[:3]] == frame.iloc[0, 2:5].tolist()


def test_numbered_settings_are_no_replicates(rng):
    frame = pd.DataFrame({f"x{n}": rng.uniform(0, 1, ROWS).round(3) for n in (1, 2, 3)})
    assert drafted(frame.assign(Gloss=rng.normal(size=ROWS)))[1].variables == ["x1", "x2", "x3"]


def test_sums_products_and_ratios_are_computed_and_kept_within_the_table(rng):
    clay, lime, water = (rng.choice(np.arange(low, 2 * low, 5), ROWS) for low in (100, 30, 50))
    power, speed = rng.choice([150, 200, 250, 300], ROWS), rng.choice([600, 800, 1100], ROWS)
    follow = {
        "Solids": clay + lime,
        "w/b": (water / (clay + lime)).round(3),
        "Dose": (1000 * power / speed).round(1),
    }
    frame = pd.DataFrame({"Clay": clay, "Lime": lime, "Water": water, "P": power, "v": speed, **follow})
    frame = frame[["Solids", *frame.columns.drop("Solids")]].assign(Gloss=rng.normal(size=ROWS))
    frame.loc[5, "Solids"] = 999  # One slip hides nothing.
    _, spec, reading = drafted(frame.drop(index=5))
    assert spec.computed == {"Solids": "Clay + Lime", "w_b": "Water / Solids", "Dose": "1000 * P / v"}
    assert len(spec.rules) == 3 and not reading.unused
    assert drafted(frame)[1].computed["Solids"] == "Clay + Lime"
    _, spec, reading = drafted(frame.drop(columns="Solids"))
    values = values_of(spec, [record.design for record in reading.records])
    assert compute(spec, ["w_b"], values)["w_b"] == pytest.approx(frame["w/b"], abs=6e-4)


def test_what_a_label_fixes_is_its_property(table, rng):
    solvent = rng.choice(["THF", "DMF", "MeCN", "PhMe"], ROWS)
    known = {
        "THF": (66, "C1CCOC1"),
        "DMF": (153, "CN(C)C=O"),
        "MeCN": (82, "CC#N"),
        "PhMe": (111, "Cc1ccccc1"),
    }
    boils, smiles = zip(*map(known.get, solvent), strict=True)
    _, spec, reading = drafted(table({"SMILES": smiles, "Solvent": solvent, "bp": boils}))
    assert spec.variables == ["Bake", "Draw", "Solvent"] and not reading.unused
    assert spec.properties["DMF"] == {"SMILES": "CN(C)C=O", "bp": 153}


def test_a_list_of_substances_keeps_its_descriptors_once_it_is_called_a_setting(rng):
    frame = pd.DataFrame(
        {"Amine": [f"{letter}amine" for letter in "abcdefghijkl"], "pKa": rng.uniform(4, 11, 12)}
    )
    frame["Gloss"] = [3.1, 4.7, 2.2, *[None] * 9]
    assert roles(draft(csv(frame)))["Amine"] == "label?"
    spec = drafted(frame, roles={"Amine": "setting"})[1]
    assert (spec.variables, len(spec.properties)) == (["Amine"], 12)


def test_the_name_of_a_repeated_recipe_is_no_setting(table, rng):
    frame = table().head(12).drop_duplicates(["Bake", "Draw"])
    frame.insert(0, "Recipe", [f"mix {letter}" for letter in "abcdefghijkl"[: len(frame)]])
    frame = pd.concat([frame] * 3).assign(Gloss=lambda rows: rng.normal(size=len(rows)))
    assert drafted(frame)[1].variables == ["Bake", "Draw"]


def test_a_mixture_is_found_though_its_columns_lie_apart(table, rng):
    share = rng.choice([0.1, 0.25, 0.6, 0.8], ROWS)
    frame = table({"Oil": rng.choice(["tung", "flax"], ROWS), "f wax": 1 - share})
    frame.insert(0, "f oil", share)
    assert list(drafted(frame)[1].mixtures["mixture"].parts) == ["f_oil", "f_wax"]


def test_results_that_total_100_are_no_mixture(table, rng):
    share = rng.uniform(20, 80, ROWS).round(1)
    assert not drafted(table(after={"cis": share, "trans": 100 - share}))[1].mixtures


@pytest.mark.parametrize("unit", ["g", "phr"])
def test_amounts_by_weight_are_a_mixture(rng, unit):
    amounts = {
        f"{name} ({unit})": rng.choice(levels, ROWS)
        for name, levels in [("Rubber", [100]), ("Soot", [20, 40, 60]), ("Oil", [5, 10])]
    }
    _, spec, reading = drafted(pd.DataFrame(amounts).assign(Gloss=rng.normal(size=ROWS)))
    assert spec.mixtures["mixture"].unit == "wt%"
    assert all(sum(record.design.values()) == pytest.approx(100) for record in reading.records)


@pytest.mark.parametrize(
    ("column", "slip"), [("Wax (C18)", 400), ("Wax (C18)", 1), ("Bake", "1OO"), ("Bake", 1400)]
)
def test_one_bad_cell_spoils_no_draft_and_is_named(table, rng, column, slip):
    shares = rng.multinomial(14, [0.4, 0.3, 0.3], ROWS) * 5 + 10
    frame = table(zip(["Oil (A)", "Wax (C18)", "Gum (arabic)"], shares.T, strict=True)).astype(object)
    frame.loc[7, column] = slip
    found, spec, reading = drafted(frame)
    assert spec.variables == ["Oil", "Wax", "Gum", "Bake", "Draw"] and len(reading.records) >= ROWS - 1
    assert max(setting_levels("Bake", spec.settings["Bake"])) == 140
    (note,) = found.notes
    assert "row 9" in note and column in note and str(slip) in note


def test_the_commonest_value_can_be_proposed(table):
    days = [28] * 12 + [1, 3, 7, 14, 56, 90, 91, 100, 120, 180, 270, 365]
    setting = drafted(table({"Age": days}))[1].settings["Age"]
    assert {1, 28, 365} <= {*setting_levels("Age", setting)}


def test_each_site_of_a_formula_is_a_mixture():
    formulas = ["La0.6Sr0.4CoO3", "LaFeO3", "La0.8Sr0.2(Co0.2Fe0.8)O3", "Ba0.5Sr0.5Co0.8Fe0.2O3"]
    frame = pd.DataFrame({"Oxide": formulas, "Gloss": [3.1, 2.2, 4.7, 5.3]})
    _, spec, reading = drafted(frame)
    sites = [(list(site.parts), site.sites) for site in spec.mixtures.values()]
    assert sites == [(["La", "Sr", "Ba"], 1), (["Co", "Fe"], 1), (["O"], 3)]
    assert reading.records[2].design == {"La": 0.8, "Sr": 0.2, "Ba": 0, "Co": 0.2, "Fe": 0.8, "O": 1}
    assert "left out" in read_records([{"Oxide": "LaMnO3", "Gloss": 1}], spec).notes[0]


def test_reagents_that_read_as_formulas_are_choices(table, rng):
    assert "Base" in drafted(table({"Base": rng.choice(["NaOH", "Cs2CO3", "NaHCO3"], ROWS)}))[1].settings


def test_steps_that_are_skipped_together_are_drafted_so(table, rng):
    done = rng.random(ROWS) < 0.6
    steps = {
        "TT": np.where(done, rng.choice([500, 550, 600], ROWS), 25),
        "Tt": done * rng.choice([1, 2], ROWS),
    }
    found = drafted(table(steps))[1].settings
    assert (found["TT"].skip, found["Tt"].skip, found["Tt"].skip_with) == (25, 0, "TT")


def test_a_setting_that_only_some_routes_have_gets_its_condition(table, rng):
    route = rng.choice(["air", "UV", "oven"], ROWS)
    lamp = np.where(route == "UV", rng.choice([10, 20, 40], ROWS), np.nan)
    _, spec, reading = drafted(table({"Route": route, "Lamp": lamp}))
    assert (spec.settings["Lamp"].when, reading.notes) == ("Route == 'UV'", [])


def test_a_transposed_table_is_drafted_as_the_upright_one(table):
    frame = table().rename(index="S{}".format)
    turned = Upload("lab.csv", frame.T.to_csv(index_label="Sample").encode())
    assert draft(turned).data["spec"] == draft(frame).data["spec"]


@pytest.mark.parametrize("change", ["total", "remarks", "names on the right"])
def test_what_is_added_to_a_transposed_table_changes_no_role(table, change):
    frame = table().rename(index="S{}".format)
    turned = frame.T.reset_index(names="Sample")
    if change == "total":
        turned.loc[len(turned)] = ["Total", *frame.sum(axis=1).round(1)]
    elif change == "remarks":
        turned["Remarks"] = ["checked", None, None]
    else:
        turned = turned.iloc[:, ::-1]
    found, upright = draft(csv(turned)), draft(frame)
    assert (found.data["spec"], found.data["targets"]) == (upright.data["spec"], upright.data["targets"])
    assert any("'Total' was passed over" in note for note in found.notes) == (change == "total")
    spec = load_spec(draft(frame, goals={frame.columns[-1]: "max"}).data["spec"])
    told, meant = (
        read_records(each, spec, lenient=True).records[: len(frame)] for each in (csv(turned), frame)
    )
    assert [(row.design, row.results) for row in told] == [(row.design, row.results) for row in meant]


def test_a_result_named_total_stays_in_a_transposed_table(table):
    frame = table().rename(index="S{}".format, columns={"Gloss": "Total"})
    assert [*draft(csv(frame.T.reset_index(names="Sample"))).data["targets"]] == ["Total"]


@pytest.mark.parametrize("goals", [{}, {"Yield": "max"}])
def test_results_may_stand_left_of_the_settings(rng, goals):
    choices = {"Base": ["NaH", "KOH", "DBU"], "Temp (°C)": [40, 60, 80], "Time (h)": [1, 2, 4, 8]}
    frame = pd.DataFrame({name: rng.choice(values, ROWS) for name, values in choices.items()})
    frame["Conv"] = (frame["Temp (°C)"] + rng.normal(0, 4, ROWS)).round()
    frame["Yield (%)"] = (0.8 * frame["Conv"] + rng.normal(0, 3, ROWS)).round(1)
    frame["Grade"] = rng.integers(1, 6, ROWS)
    forwards, backwards = (draft(csv(each), goals=goals) for each in (frame, frame.iloc[:, ::-1]))
    assert [*backwards.data["spec"]["settings"]] == ["Time", "Temp", "Base"]
    assert (backwards.data["spec"], forwards.notes) == (forwards.data["spec"], [])
    assert "from right to left" in backwards.notes[0]


@st.composite
def tables(draw):
    """Columns of every kind, in any order, with awkward headers."""
    rng, rows = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(3, 40))

    def mixture():
        shares = rng.dirichlet(np.ones(rng.integers(2, 5)), rows).round(rng.integers(2, 5))
        shares[:, -1] = np.maximum(0, 1 - shares[:, :-1].sum(axis=1))
        return list((shares * rng.choice([1, 100])).round(6).T)

    def step():
        done = rng.random(rows) < 0.6
        return [done * rng.choice([600, 650, 725], rows), done * rng.choice([0.5, 2, 24], rows)]

    def related():
        one, other = rng.integers(1, 30, (2, rows)) * 10
        return [one, other, one + other, (one / other).round(3)]

    kinds = [
        mixture,
        step,
        related,
        lambda: [rng.choice(rng.uniform(-5, 500, 4).round(rng.integers(4)), rows)],
        lambda: [rng.normal(rng.normal(0, 50), 10 ** rng.uniform(-2, 2), rows).round(rng.integers(7))],
        lambda: [10 ** rng.uniform(-7, 3, rows)],
        lambda: [np.where(rng.random(rows) < 0.2, np.nan, rng.integers(0, 9, rows))],
        lambda: [rng.choice(["it's", 'a "b"', "NA", "=1+1", "é"], rows)],
        lambda: [np.full(rows, 7.5)],
    ]
    columns = [
        column for kind in draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=4)) for column in kind()
    ]
    forms = ["{}", "{} (PU)", "{} (%)", "{} / K", "2-{} [mM]", "{} dose", "{}, s", "if {}"]
    headers = [draw(st.sampled_from(forms)).format(f"q{chr(97 + at)}z") for at in range(len(columns))]
    frame = pd.DataFrame(
        {"Speed": rng.choice([100, 200, 300], rows), **dict(zip(headers, columns, strict=True))}
    )
    return frame.assign(Gloss=rng.normal(50, 9, rows).round(2))


@settings(max_examples=60)
@given(tables())
def test_a_draft_reads_its_own_table_and_its_bounds_hold_every_value(frame):
    found = draft(csv(frame), goals={"Gloss": "max"})
    spec = parse_spec(found.text)
    records = read_records(csv(frame), spec).records
    assert [column.header for column in found.columns] == list(frame.columns)
    assert [record.results["Gloss"] for record in records] == frame["Gloss"].tolist()
    for column in found.columns:
        if column.role in ("setting", "part") and frame[column.header].dtype.kind in "if":
            known = frame[column.header].dropna()
            told = [records[row].design[column.name] for row in known.index]
            assert told == pytest.approx(known.tolist()) or told == pytest.approx((100 * known).tolist())
    bounds = {part: ends for mixture in spec.mixtures.values() for part, ends in mixture.parts.items()}
    bounds |= {name: setting_levels(name, each) for name, each in spec.settings.items() if not each.labels}
    for name, allowed in bounds.items() if not any("far from all" in note for note in found.notes) else ():
        told = [record.design[name] for record in records if name in record.design]
        assert np.nanmin(allowed) <= min(told) and max(told) <= np.nanmax(allowed), name
    broken = objections(space_of(spec), values_of(spec, [record.design for record in records]))
    assert not [cause for cause, rows in broken.items() if "rule" in cause and rows.any()]
