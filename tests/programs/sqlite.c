/* Fills, indexes, joins and changes a database in memory. */
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

static const char script[] =
    "CREATE TABLE part(id INTEGER PRIMARY KEY, name TEXT, kind INT, price REAL);"
    "CREATE TABLE log(id, was);"
    "CREATE TRIGGER audit AFTER UPDATE ON part BEGIN INSERT INTO log VALUES (old.id, old.price); END;"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)"
    "  INSERT INTO part SELECT i, printf('p%x-%s', i * 7919 % 10007, char(97 + i % 26)), i % 37, i % 1000 / 8.0 FROM n;"
    "CREATE INDEX by_name ON part(name);"
    "SELECT kind, count(*), round(avg(price), 3), max(name) FROM part GROUP BY kind ORDER BY 3 DESC, 1 LIMIT 4;"
    "SELECT count(*), total(a.price - b.price) FROM part a JOIN part b ON b.id = a.kind * 7 WHERE a.name LIKE '%1_-%';"
    "UPDATE part SET price = price * 1.5 WHERE kind IN (3, 5, 8);"
    "BEGIN; DELETE FROM part WHERE id % 2; ROLLBACK;"
    "SELECT id, sum(was) OVER (ORDER BY id ROWS 2 PRECEDING) FROM log ORDER BY id DESC LIMIT 3;"
    "SELECT json_extract('{\"a\":[1,2.5,\"x\"]}', '$.a[1]'), date('2000-02-28', '+2 days'), hex(zeroblob(2) || 'z'),"
    "  9223372036854775807 + 1, CAST('12e3' AS REAL), -7 / 2, 1 << 62;"
    "PRAGMA integrity_check;"
    "SELECT missing FROM part;";

static int print_row(void *quiet, int count, char **values, char **names) {
  for (int i = 0; i < count && !quiet; i++) printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
  return 0;
}

int main(int argc, char **argv) {
  for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) {
    sqlite3 *db;
    if (sqlite3_open(":memory:", &db) != SQLITE_OK) return 1;
    sqlite3_exec(db, script, print_row, rounds > 1 ? db : NULL, NULL);
    if (rounds == 1) printf("%s\n", sqlite3_errmsg(db));
    sqlite3_close(db);
  }
  return 0;
}
