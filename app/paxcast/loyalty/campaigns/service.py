"""Keeping a list as a campaign, and reading its members. Those who opt out later are no longer shown."""

from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa

from paxcast.data import erased
from paxcast.loyalty import scorer as scorers
from paxcast.loyalty.campaigns import tables
from paxcast.loyalty.campaigns.schemas import Campaign, NewCampaign
from paxcast.loyalty.lists import Ranking
from paxcast.loyalty.schemas import Prospect, ProspectList, ProspectQuery, Selection
from paxcast.loyalty.tables import opt_outs
from paxcast.platform import audit, clock
from paxcast.platform.errors import Conflict, Invalid, NotFound
from paxcast.platform.schemas import Page
from paxcast.platform.store import bulk
from paxcast.platform.store.database import Database, lock, scrub
from paxcast_models import codec
from paxcast_models.errors import Remedy
from paxcast_models.passenger.campaigns import draw_groups
from paxcast_models.passenger.reasons import SEPARATOR

_LOCK = "campaigns"
_FIELDS = list(Prospect.model_fields)


def create(db: Database, new: NewCampaign) -> Campaign:
    with db.read() as conn:
        _require_free(conn, new.name)
        ranking = Ranking(conn, scorer := scorers.load(conn, new.as_of), new)
        heading, rows = ranking.summary(), ranking.describe(ranking.ids())
    if rows.is_empty():
        raise Invalid(" ".join(["Nobody is on this list, so there is no campaign to keep.", *ranking.notes()]))
    rows = rows.with_columns(draw_groups(rows["passenger_id"], new.control_share, new.name))
    campaign = {name: heading[name] for name in ("as_of", "model_version", "threshold")} | {
        "name": new.name,
        "selection": _options(new),
        "window_days": scorer.context.window_days,
        "rule": codec.encode(scorer.rules.current),
        "created_at": clock.now(),
        "created_by": audit.actor.get(),
    }
    with db.write() as conn:
        lock(conn, _LOCK)
        _require_free(conn, new.name)
        rows = rows.remove(pl.col("passenger_id").is_in(erased.among(conn, rows["passenger_id"]).implode()))
        campaign_id = conn.scalar(sa.insert(tables.campaigns).values(campaign).returning(tables.campaigns.c.id))
        bulk.insert(conn, tables.members, rows.with_columns(campaign_id=campaign_id))
        audit.record(conn, "campaign created", name=new.name, passengers=rows.height)
        return describe(conn, stored(conn, new.name))


def delete(conn: sa.Connection, name: str) -> None:
    conn.execute(sa.delete(tables.campaigns).filter_by(id=stored(conn, name).id))
    audit.record(conn, "campaign deleted", name=name)
    scrub(conn)


def list_all(conn: sa.Connection) -> list[Campaign]:
    """Newest first."""
    rows = conn.execute(sa.select(tables.campaigns).order_by(tables.campaigns.c.id.desc())).all()
    return [describe(conn, row) for row in rows]


def find(conn: sa.Connection, name: str | None) -> sa.Row[Any] | None:
    return conn.execute(sa.select(tables.campaigns).filter_by(name=name)).first()


def stored(conn: sa.Connection, name: str) -> sa.Row[Any]:
    if (campaign := find(conn, name)) is None:
        raise NotFound(f"There is no campaign named {name!r}.", Remedy("See which there are", command="campaigns list"))
    return campaign


def describe(conn: sa.Connection, campaign: sa.Row[Any]) -> Campaign:
    group = tables.members.c.group
    sizes = conn.execute(sa.select(group, sa.func.count()).filter_by(campaign_id=campaign.id).group_by(group))
    defaults = {"list": None, "rank_by": "chance", "contact": 0, "control": 0}
    return Campaign.model_validate(defaults | campaign.selection | campaign._asdict() | dict(sizes.all()))


def answers(conn: sa.Connection, query: ProspectQuery) -> bool:
    """Whether the query asks for a kept campaign's own list: by its name alone, or with the options that made it."""
    campaign = find(conn, query.campaign)
    return campaign is not None and _options(query).items() <= campaign.selection.items()


def members(conn: sa.Connection, name: str, page: Page) -> ProspectList:
    campaign = stored(conn, name)
    total = conn.scalar(sa.select(sa.func.count()).select_from(_contactable(campaign.id).order_by(None).subquery()))
    note = f"This is the list of the campaign {name!r}, as it was kept on {campaign.created_at:%Y-%m-%d}."
    rows = bulk.read(conn, _contactable(campaign.id).limit(page.limit).offset(page.offset))
    return as_list(campaign._asdict() | {"total": total, "notes": [note]}, rows)


def frame(conn: sa.Connection, name: str) -> pl.DataFrame:
    """All of `members`, as the columns of a file."""
    campaign = stored(conn, name)
    return as_file(bulk.read(conn, _contactable(campaign.id)), campaign.as_of)


def groups(conn: sa.Connection, name: str | None) -> pl.DataFrame:
    """Each member's `passenger_id` and `group`. There are none if no campaign has this name."""
    chosen = sa.select(*tables.members.c["passenger_id", "group"]).join(tables.campaigns)
    return bulk.read(conn, chosen.where(tables.campaigns.c.name == name))


def joined_by(conn: sa.Connection, passenger_id: str) -> list[str]:
    """The names of a passenger's campaigns, oldest first."""
    names = sa.select(tables.campaigns.c.name).join(tables.members).where(tables.members.c.passenger_id == passenger_id)
    return list(conn.scalars(names.order_by(tables.campaigns.c.id)))


def forget(conn: sa.Connection, passenger_id: str) -> None:
    lock(conn, _LOCK)
    conn.execute(sa.delete(tables.members).filter_by(passenger_id=passenger_id))


def as_list(heading: dict[str, Any], rows: pl.DataFrame) -> ProspectList:
    results = rows.with_columns(pl.col("reasons").str.split(SEPARATOR)).to_dicts()
    return ProspectList.model_validate(heading | {"results": results})


def as_file(rows: pl.DataFrame, as_of: date) -> pl.DataFrame:
    after_group = _FIELDS.index("group") + 1
    return rows.select(*_FIELDS[:after_group], pl.lit(as_of).alias("as_of"), *_FIELDS[after_group:])


def _contactable(campaign_id: int) -> sa.Select[*tuple[Any, ...]]:
    member = tables.members.c
    opted_out = sa.exists().where(opt_outs.c.passenger_id == member.passenger_id)
    return sa.select(*member[*_FIELDS]).where(member.campaign_id == campaign_id, ~opted_out).order_by(member.rank)


def _options(query: Selection) -> dict[str, object]:
    given = query.model_dump(mode="json", include=set(Selection.model_fields))
    return {name: value for name, value in given.items() if value != Selection.model_fields[name].default}


def _require_free(conn: sa.Connection, name: str) -> None:
    if find(conn, name):
        raise Conflict(f"A campaign named {name!r} is kept already.", Remedy("Choose another name"), field="name")
