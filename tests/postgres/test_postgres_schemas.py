import pytest

from sessiontck.spec.errors import InvalidInput, Unavailable

# What the first release created for a transcript store. It records no location.
RELEASED_SCHEMA = """
    CREATE SCHEMA {0};
    CREATE TABLE {0}.tck_formats (store text PRIMARY KEY, version int NOT NULL);
    CREATE TABLE {0}.messages (
        session_id text COLLATE "C" NOT NULL, seq bigint NOT NULL, message bytea NOT NULL,
        PRIMARY KEY (session_id, seq)
    );
    INSERT INTO {0}.tck_formats VALUES ('transcripts', 1);
    INSERT INTO {0}.messages VALUES ('s', 0, '{{"n":1}}')"""


@pytest.fixture
def stores(postgres):
    return postgres.stores


@pytest.fixture
def execute(postgres, dsn, schema):
    with postgres.connection.connect(dsn, schema) as connection:
        yield connection.execute


@pytest.fixture
def list_tables(execute, schema):
    """Return the tables of the test's schemas, or None if there is no such schema."""

    def list_tables():
        rows = execute(
            """SELECT tablename FROM pg_namespace LEFT JOIN pg_tables ON schemaname = nspname
            WHERE starts_with(nspname, %s)""",
            (schema,),
        ).fetchall()
        return sorted(name for (name,) in rows if name) if rows else None

    return list_tables


def test_drop_removes_every_store_and_its_schemas(stores, schema, list_tables):
    for store_class in (stores.PostgresTranscripts, stores.PostgresRows, stores.PostgresLifecycle):
        store_class(schema).close()
    stores.drop(schema)
    assert list_tables() is None


def test_drop_keeps_tables_of_application(stores, schema, execute, list_tables):
    stores.PostgresTranscripts(schema).close()
    execute("CREATE TABLE sessions (id int)")  # The rows store has a table of this name.
    with pytest.raises(Unavailable, match="already exists"):
        stores.PostgresRows(schema)
    stores.drop(schema)
    assert list_tables() == ["sessions"]


def test_refused_open_creates_nothing(stores, schema, execute, list_tables):
    execute(f"CREATE SCHEMA {schema}; CREATE TABLE messages (id int)")
    with pytest.raises(Unavailable, match="already exists"):
        stores.PostgresTranscripts(schema)
    assert list_tables() == ["messages"]
    stores.drop(schema)
    assert list_tables() == ["messages"]


def test_drop_keeps_schema_of_application(stores, schema, execute, list_tables):
    execute(f"CREATE SCHEMA {schema}")
    stores.PostgresTranscripts(schema).close()
    stores.drop(schema)
    assert list_tables() == []


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("CREATE VIEW report AS SELECT seq FROM messages", "view report depends"),
        ("UPDATE tck_formats SET version = 99", "version 99"),
    ],
)
def test_refused_drop_removes_nothing(stores, schema, execute, list_tables, statement, reason):
    stores.PostgresTranscripts(schema).close()
    execute(statement)
    with pytest.raises(Unavailable, match=reason):
        stores.drop(schema)
    assert list_tables() == ["messages", "tck_formats", "tck_location"]


@pytest.mark.parametrize("name", ["Transcripts", "Rows", "Snapshots", "Lifecycle"])
def test_other_location_is_refused_unless_schema_is_explicit(stores, schema, list_tables, name):
    store_class = getattr(stores, f"Postgres{name}")
    store_class(f"a/{schema}").close()
    tables = list_tables()
    for function in (store_class, stores.drop):
        with pytest.raises(InvalidInput, match=f"'a/{schema}', not 'b/{schema}'. Pass schema="):
            function(f"b/{schema}")
    store_class(f"b/{schema}", schema=schema).close()
    assert list_tables() == tables
    stores.drop("any", schema=schema)
    assert list_tables() is None


def test_equivalent_locations_share_data(stores, schema, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with stores.PostgresTranscripts(f"a/{schema}") as store:
        store.append("s", [{}])
    monkeypatch.chdir(tmp_path.parent)
    for location, options in [
        (f"./a//{schema}/", {}),
        (tmp_path / "a" / schema, {}),
        ("other", {"schema": schema}),
    ]:
        with stores.PostgresTranscripts(location, **options) as store:
            assert store.read("s") == [{}]


def test_drop_skips_lifecycle_schema_of_other_location(stores, schema, list_tables):
    stores.PostgresLifecycle(f"a/{schema}").close()
    tables = list_tables()
    stores.PostgresTranscripts(f"b/{schema}").close()
    stores.drop(f"b/{schema}")
    assert list_tables() == tables


def test_released_schema_opens_from_any_location(stores, schema, execute, list_tables):
    execute(RELEASED_SCHEMA.format(schema))
    with stores.PostgresTranscripts(f"a/{schema}") as store:
        store.append("s", [{"n": 2}])
    with stores.PostgresTranscripts(f"b/{schema}") as store:
        assert store.read("s") == [{"n": 1}, {"n": 2}]
    stores.PostgresRows(schema).close()
    stores.drop(schema)
    assert list_tables() is None
