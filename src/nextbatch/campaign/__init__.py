"""The ledger of a campaign, and the loop of asking and telling. The only SQL is here."""

from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.loop.optimizing import optimize
from nextbatch.campaign.loop.outcomes import Crash
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.store.file import StorageError
from nextbatch.campaign.store.ledger import KeyReused, Overtaken
from nextbatch.campaign.tables import Table

__all__ = ["Campaign", "Crash", "KeyReused", "Overtaken", "Receipt", "StorageError", "Table", "optimize"]
