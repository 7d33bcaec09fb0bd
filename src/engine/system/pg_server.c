/* PostgreSQL's catalogs of what a server has from the start: its database, its role and the rest.
 */
#include "engine/system/tables.h"

const SystemRelation SERVER_VIEWS[] = {
    {"pg_catalog.pg_namespace",
     .query = "SELECT name::regnamespace::oid AS oid, name AS nspname, 10::oid AS nspowner, "
              "NULL::text[] AS nspacl "
              "FROM (VALUES ('pg_catalog'), ('information_schema'), ('public')) AS s (name)"},
    {"pg_catalog.pg_database",
     .query = "SELECT 5::oid AS oid, database AS datname, 10::oid AS datdba, "
              "6 AS encoding, 'c'::text AS datlocprovider, false AS datistemplate, "
              "true AS datallowconn, -1 AS datconnlimit, "
              "1663::oid AS dattablespace, 'C'::text AS datcollate, 'C'::text AS datctype, "
              "NULL::text AS daticulocale, NULL::text AS datlocale, NULL::text AS daticurules, "
              "NULL::text[] AS datacl "
              "FROM pg_catalog.weir_session"},
    {"pg_catalog.pg_roles",
     .query = "SELECT role AS rolname, false AS rolsuper, true AS rolinherit, "
              "false AS rolcreaterole, false AS rolcreatedb, true AS rolcanlogin, "
              "false AS rolreplication, -1 AS rolconnlimit, NULL::timestamptz AS rolvaliduntil, "
              "false AS rolbypassrls, NULL::text[] AS rolconfig, 10::oid AS oid "
              "FROM pg_catalog.weir_session"},
    {"pg_catalog.pg_user", .query =
                               "SELECT role AS usename, 10::oid AS usesysid, false AS usecreatedb, "
                               "false AS usesuper, false AS userepl, false AS usebypassrls, "
                               "NULL::timestamptz AS valuntil, NULL::text[] AS useconfig "
                               "FROM pg_catalog.weir_session"},
    {"pg_catalog.pg_settings",
     .query = "SELECT name, setting, NULL::text AS unit, NULL::text AS short_desc, "
              "CASE WHEN is_fixed THEN 'internal' "
              "ELSE 'user' END AS context, 'string'::text AS vartype, "
              "CASE WHEN setting = initial THEN 'default' ELSE 'session' END AS source, "
              "NULL::text[] AS enumvals, initial AS boot_val, initial AS reset_val "
              "FROM pg_catalog.weir_variables WHERE initial IS NOT NULL"},
    {"pg_catalog.pg_tablespace",
     .query = "SELECT 1663::oid AS oid, 'pg_default'::text AS spcname, 10::oid AS spcowner, "
              "NULL::text[] AS spcacl, NULL::text[] AS spcoptions"},
    {"pg_catalog.pg_am",
     .query = "SELECT oid::oid, amname, 0::regproc AS amhandler, amtype "
              "FROM (VALUES (2, 'heap', 't'), (3, 'stream', 't'), (405, 'hash', 'i')) AS m "
              "(oid, amname, amtype)"},
    {"pg_catalog.pg_language",
     .query = "SELECT oid::oid, lanname, 10::oid AS lanowner, false AS lanispl, "
              "lanname = 'sql' AS lanpltrusted "
              "FROM (VALUES (13, 'c'), (14, 'sql')) AS l (oid, lanname)"},
    {"pg_catalog.pg_collation",
     .query = "SELECT oid::oid, collname, 11::oid AS collnamespace, "
              "10::oid AS collowner, 'c'::text AS collprovider, true AS collisdeterministic, "
              "-1 AS collencoding, 'C'::text AS collcollate, 'C'::text AS collctype, "
              "NULL::text AS colliculocale "
              "FROM (VALUES (100, 'default'), (950, 'C'), (951, 'POSIX')) AS c (oid, collname)"},
    {0},
};
