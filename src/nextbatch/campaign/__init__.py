"""The ledger of a campaign, and the loop of asking and telling. The only SQL is here."""

from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.file import StorageError
from nextbatch.campaign.ledger import KeyReused
from nextbatch.campaign.optimizing import optimize
from nextbatch.campaign.outcomes import Crash
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.tables import Table

__all__ = ["Campaign", "Crash", "KeyReused", "Receipt", "StorageError", "Table", "optimize"]
