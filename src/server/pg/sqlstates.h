/* The SQLSTATE codes that only the protocol reports. */
#ifndef WEIR_SERVER_PG_SQLSTATES_H
#define WEIR_SERVER_PG_SQLSTATES_H

#define PG_NOTICE "00000"
#define PG_WARNING "01000"
#define PG_PROTOCOL_VIOLATION "08P01"
#define PG_UNDEFINED_STATEMENT "26000"
#define PG_INVALID_AUTHORIZATION "28000"
#define PG_INVALID_PASSWORD "28P01"
#define PG_UNDEFINED_PORTAL "34000"
#define PG_NAME_TOO_LONG "42622"
#define PG_DUPLICATE_PORTAL "42P03"
#define PG_DUPLICATE_STATEMENT "42P05"
#define PG_FIXED_PARAMETER "55P02"

/* The message by which drivers know that they must prepare a statement again. */
#define PG_SHAPE_CHANGED "cached plan must not change result type"

#endif
