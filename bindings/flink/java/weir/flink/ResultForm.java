package weir.flink;

/** How a result's rows leave the engine. native/bridge.h has the same. */
enum ResultForm {
    ROWS,
    CSV,
    JSONL
}
