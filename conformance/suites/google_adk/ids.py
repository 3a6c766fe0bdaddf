"""App names and user ids. The transcript contract tests session ids on their own."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sessiontck.conformance.kit import BackendError, Unsupported, assert_json_equal, check
from sessiontck.conformance.sample_values import OTHER_IDS, PORTABLE_IDS, is_portable
from sessiontck.conformance.suites.common.containment import (
    CallFactory,
    assert_contained,
    create_nested_case,
)
from sessiontck.conformance.suites.google_adk.client import Client, Key, ServiceCase, make_state
from sessiontck.conformance.suites.google_adk.release import has_feature

_GROUPS = PORTABLE_IDS | {f"other-{name}": ids for name, ids in OTHER_IDS.items()}
_QUICK_GROUPS = ("case", "separators", "prefixes", "other-spaces", "other-wildcards")
_QUICK = {name: _GROUPS[name] for name in _QUICK_GROUPS}
_STANDARD = {name: ids for name, ids in _GROUPS.items() if name not in _QUICK}


def _assert_separate(case: ServiceCase, keys: Sequence[Key]) -> None:
    """Each key gets its own event and state; then every second session is deleted."""
    with create_nested_case(case, depth=4) as inner:
        client = Client(inner)
        indexes, app_values, user_values = {}, {}, {}
        for index, key in enumerate(keys):
            try:
                session = client.create(key)
            except BackendError:
                if all(map(is_portable, (*client.get_owner(key).values(), key.id))):
                    raise
                continue
            client.append(session, str(index), make_state(index))
            indexes[key] = app_values[key.app] = user_values[key[:2]] = index
        remaining = list(indexes)
        for _ in client.iterate_handles():
            for key, index in indexes.items():
                if key in remaining:
                    state = {"k": index, "user:k": user_values[key[:2]]}
                    client.assert_session([str(index)], state | {"app:k": app_values[key.app]}, key)
                else:
                    client.assert_absent(key)
                _assert_listings(client, key, remaining)
                with suppress(Unsupported):
                    assert_json_equal(client.get_user_state(key), {"k": user_values[key[:2]]})
            for key in list(indexes)[::2]:
                if key in remaining:
                    client.delete(key)
                    remaining.remove(key)


def _assert_listings(client: Client, key: Key, stored: list[Key]) -> None:
    in_app = sorted(list(one) for one in stored if one.app == key.app)
    expected = [one for one in in_app if one[1] == key.user]
    assert_json_equal(client.list_keys(key), expected, "the listing")
    if key.app and has_feature("listing of all users"):
        assert_json_equal(client.list_keys(key, all_users=True), in_app, "the listing")


@check("google_adk.ids", each=_QUICK)
@check("google_adk.ids", each=_STANDARD, profile="standard")
def user_ids_stay_apart(case: ServiceCase, ids: list[str]) -> None:
    _assert_separate(case, [Key(user=id) for id in ids])


@check("google_adk.ids", each=_QUICK)
@check("google_adk.ids", each=_STANDARD, profile="standard")
def app_names_stay_apart(case: ServiceCase, ids: list[str]) -> None:
    # A long id is shortened so that the whole app name has its length.
    prefix_length = len(case.location.name)
    suffixes = (id[prefix_length:] if len(id) > 100 else id for id in ids)
    _assert_separate(case, [Key(app=suffix) for suffix in dict.fromkeys(suffixes)])


@check("google_adk.ids", each={"portable": [":", "_", "-", ".", ""], "other": [*"/|# ", "\x1f"]})
def id_boundaries_stay_apart(case: ServiceCase, separators: list[str]) -> None:
    """The three keys of each separator are equal once their parts are joined with it."""
    for separator in separators:
        parts = [("a b", "c", "d"), ("a", "b c", "d"), ("a", "b", "c d")]
        keys = [Key(*(part.replace(" ", separator) for part in one)) for one in parts]
        with case.start_trial() as trial:
            _assert_separate(trial, keys)


@check(
    "google_adk.ids", needs="local_files", profile="standard", each={"user": "user", "app": "app"}
)
def owner_ids_do_not_leave_the_location(case: ServiceCase, part: str) -> None:
    def open_store(inner: ServiceCase) -> CallFactory:
        client = Client(inner)
        client.commit(client.create(), "one", make_state(1))

        def write(key: Key) -> None:
            client.commit(client.create(key), "one", make_state(1))

        def list_calls(id: str) -> list["partial[None]"]:
            key = Key(user=id) if part == "user" else Key(app=f"/../{id}")
            return [partial(write, key), partial(client.delete, key)]

        return list_calls

    assert_contained(case, open_store)


@check("google_adk.id-resolves")
def created_id_loads_and_deletes_its_session(case: ServiceCase) -> None:
    client = Client(case)
    for id in ("Mixed-Case", "a ", " b", "c\n", "d e", "f/g", "h%41", "cafe\u0301", "i" * 200):
        key = Key(id=id)
        try:
            session = client.create(key)
        except BackendError:
            if is_portable(id):
                raise
            continue
        client.append(session, "one")
        client.assert_stored(["one"], {}, key)
        client.delete(key)
        client.assert_absent(key)
        assert_json_equal(client.list_keys(), [], "the listing")
