// node-postgres, against the server that PGHOST and PGPORT name. tests/test_clients.py runs this.
"use strict";

const assert = require("node:assert/strict");
const { Readable } = require("node:stream");
const { text } = require("node:stream/consumers");
const { pipeline } = require("node:stream/promises");
const { test } = require("node:test");
const { Client, Query } = require("pg");
const copyStreams = require("pg-copy-streams");
const Cursor = require("pg-cursor");

const WRITES = 100;

// Gives the body two connections and an empty table.
function check(name, body) {
    test(name, async () => {
        const clients = [new Client(), new Client({ enableChannelBinding: true })];
        try {
            await Promise.all(clients.map((client) => client.connect()));
            await clients[0].query(
                "DROP TABLE IF EXISTS js_t; CREATE TABLE js_t (k INTEGER PRIMARY KEY, v TEXT)");
            await body(...clients);
        } finally {
            await Promise.all(clients.map((client) => client.end()));
        }
    });
}

async function keys(client) {
    const result = await client.query("SELECT k FROM js_t ORDER BY k");
    return result.rows.map((row) => row.k);
}

check("values go there and back", async (db) => {
    const values = [true, 7, "9007199254740993", 0.25, "é'", Buffer.from([0, 255]),
                    new Date("2024-02-29T01:02:03.456Z"), { a: [1] }, [1, null], null];
    const result = await db.query({
        text: `SELECT $1::boolean, $2::integer, $3::bigint, $4::float8, $5::text, $6::bytea,
                      $7::timestamptz, $8::jsonb, $9::integer[], $10::date`,
        values,
        rowMode: "array",
    });
    assert.deepEqual(result.rows, [values]);
});

check("a named statement runs many times, with binary results", async (db) => {
    for (const k of [1, 2, 3]) {
        const result = await db.query({
            name: "insert",
            text: "INSERT INTO js_t VALUES ($1, $2) RETURNING k + 1 AS next, v",
            values: [k, `v${k}`],
            binary: true,
        });
        assert.deepEqual([result.command, result.rowCount, result.rows],
                         ["INSERT", 1, [{ next: k + 1, v: `v${k}` }]]);
    }
});

check("transactions", async (db, other) => {
    await db.query("BEGIN");
    await db.query("INSERT INTO js_t VALUES ($1)", [1]);
    assert.deepEqual(await keys(other), []);
    await db.query("COMMIT");
    await db.query("BEGIN; INSERT INTO js_t VALUES (2)");
    await assert.rejects(db.query("SELECT nowhere"), { code: "42703", position: "8" });
    assert.equal((await db.query("COMMIT")).command, "ROLLBACK");
    assert.deepEqual(await keys(other), [1]);
});

check("COPY", async (db) => {
    const lines = Array.from({ length: 500 }, (_, k) => `${k},"a,${k}"\n`);
    const input = db.query(copyStreams.from("COPY js_t FROM STDIN (FORMAT csv)"));
    await pipeline(Readable.from(lines), input);
    assert.equal(input.rowCount, lines.length);
    const sql = "COPY (SELECT * FROM js_t ORDER BY k) TO STDOUT (FORMAT csv)";
    assert.equal(await text(db.query(copyStreams.to(sql))), lines.join(""));
});

check("a cursor on SUBSCRIBE has each row once, while another client writes", async (db, other) => {
    const insert = (k) => other.query("INSERT INTO js_t VALUES ($1)", [k]);
    const expected = Array.from({ length: WRITES }, (_, k) => k);
    await insert(0);
    const writing = (async () => {
        for (const k of expected.slice(1)) {
            await insert(k);
        }
    })();
    const cursor = db.query(new Cursor("SUBSCRIBE js_t"));
    const changes = [];
    while (changes.length < WRITES) {
        changes.push(...await cursor.read(1000));
    }
    await Promise.all([writing, cursor.close()]);
    assert.deepEqual(changes.map((row) => [row._diff, row.k]), expected.map((k) => ["1", k]));
    assert.deepEqual(await keys(db), expected);
});

check("SUBSCRIBE sends events until it is canceled", async (db) => {
    await db.query("INSERT INTO js_t VALUES (1)");
    const subscription = db.query(new Query("SUBSCRIBE js_t"));
    const next = (event) => new Promise((resolve) => subscription.once(event, resolve));
    assert.equal((await next("row")).k, 1);
    const failure = next("error");
    new Client().cancel(db, subscription);
    assert.equal((await failure).code, "57014");
});
