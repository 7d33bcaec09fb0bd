/* PostgreSQL's catalogs of what Weir does not have. Clients look there all the same. */
#include "engine/system/tables.h"

const SystemRelation EMPTY_CATALOGS[] = {
    {"pg_catalog.pg_auth_members", .columns =
                                       "roleid oid, member oid, grantor oid, admin_option boolean, "
                                       "inherit_option boolean, set_option boolean"},
    {"pg_catalog.pg_cast",
     .columns = "oid oid, castsource oid, casttarget oid, castfunc oid, castcontext text, "
                "castmethod text"},
    {"pg_catalog.pg_db_role_setting", .columns = "setdatabase oid, setrole oid, setconfig text[]"},
    {"pg_catalog.pg_default_acl",
     .columns = "oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype text, "
                "defaclacl text[]"},
    {"pg_catalog.pg_depend",
     .columns = "classid oid, objid oid, objsubid integer, refclassid oid, refobjid oid, "
                "refobjsubid integer, deptype text"},
    {"pg_catalog.pg_description",
     .columns = "objoid oid, classoid oid, objsubid integer, description text"},
    {"pg_catalog.pg_enum", .columns = "oid oid, enumtypid oid, enumsortorder real, enumlabel name"},
    {"pg_catalog.pg_event_trigger",
     .columns = "oid oid, evtname name, evtevent name, evtowner oid, evtfoid oid, "
                "evtenabled text, evttags text[]"},
    {"pg_catalog.pg_extension",
     .columns = "oid oid, extname name, extowner oid, extnamespace oid, extrelocatable boolean, "
                "extversion text"},
    {"pg_catalog.pg_foreign_data_wrapper",
     .columns = "oid oid, fdwname name, fdwowner oid, fdwhandler oid, fdwvalidator oid, "
                "fdwacl text[], fdwoptions text[]"},
    {"pg_catalog.pg_foreign_server",
     .columns = "oid oid, srvname name, srvowner oid, srvfdw oid, srvtype text, srvversion text, "
                "srvacl text[], srvoptions text[]"},
    {"pg_catalog.pg_foreign_table", .columns = "ftrelid oid, ftserver oid, ftoptions text[]"},
    {"pg_catalog.pg_inherits",
     .columns = "inhrelid oid, inhparent oid, inhseqno integer, inhdetachpending boolean"},
    {"pg_catalog.pg_opclass",
     .columns = "oid oid, opcmethod oid, opcname name, opcnamespace oid, opcowner oid, "
                "opcfamily oid, opcintype oid, opcdefault boolean, opckeytype oid"},
    {"pg_catalog.pg_operator",
     .columns = "oid oid, oprname name, oprnamespace oid, oprowner oid, oprkind text, "
                "oprleft oid, oprright oid, oprresult oid, oprcode regproc"},
    {"pg_catalog.pg_partitioned_table",
     .columns = "partrelid oid, partstrat text, partnatts smallint, partdefid oid, "
                "partattrs int2vector"},
    {"pg_catalog.pg_policy",
     .columns = "oid oid, polname name, polrelid oid, polcmd text, polpermissive boolean, "
                "polroles oid[], polqual text, polwithcheck text"},
    {"pg_catalog.pg_publication",
     .columns = "oid oid, pubname name, pubowner oid, puballtables boolean, pubinsert boolean, "
                "pubupdate boolean, pubdelete boolean, pubtruncate boolean, pubviaroot boolean"},
    {"pg_catalog.pg_publication_namespace", .columns = "oid oid, pnpubid oid, pnnspid oid"},
    {"pg_catalog.pg_publication_rel",
     .columns = "oid oid, prpubid oid, prrelid oid, prqual text, prattrs int2vector"},
    {"pg_catalog.pg_range",
     .columns = "rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid"},
    {"pg_catalog.pg_rewrite",
     .columns = "oid oid, rulename name, ev_class oid, ev_type text, ev_enabled text, "
                "is_instead boolean"},
    {"pg_catalog.pg_sequence",
     .columns = "seqrelid oid, seqtypid oid, seqstart bigint, seqincrement bigint, "
                "seqmax bigint, seqmin bigint, seqcache bigint, seqcycle boolean"},
    {"pg_catalog.pg_shdescription", .columns = "objoid oid, classoid oid, description text"},
    {"pg_catalog.pg_statistic_ext",
     .columns = "oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, "
                "stxstattarget integer, stxkeys int2vector, stxkind text[]"},
    {"pg_catalog.pg_trigger",
     .columns = "oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype smallint, "
                "tgenabled text, tgisinternal boolean, tgconstraint oid"},
    {0},
};
