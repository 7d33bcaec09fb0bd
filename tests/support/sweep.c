#include "support/sweep.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void write_inputs(const Harness *harness)
{
    harness_write_file(harness, "s.csv",
                       "t,k,v,x\n"
                       "1,a key of some length,10,1e300\n"
                       "3,\"b\",20,0.5\n"
                       "2,\"a key of some length\",30,1e-300\n"
                       "3,b,many,0\n"
                       "6,b,40,2\n"
                       "1,\"a \"\"late\"\" one\",50,0\n"
                       "7,a key of some length,60,4\n");
    harness_write_file(
        harness, "r.jsonl",
        "{\"_time\":0,\"_op\":\"+\",\"k\":\"b\",\"name\":\"the \\\"first\\\" name\"}\n"
        "{\"_time\":4,\"_op\":\"=\",\"k\":\"b\",\"name\":\"the second name\"}\n"
        "{\"_time\":5,\"_op\":\"-\",\"k\":\"nobody\"}\n"
        "not json\n");
    harness_write_file(harness, "room.csv",
                       "taken;celsius\n2024-03-01 10:00:30;22.5\n2024-03-01 10:00:00;20\n");
    harness_write_file(harness, "sales.jsonl",
                       "{\"shop\":\"by the old harbour\",\"sold\":2}\n"
                       "{\"sold\":3,\"shop\":\"uptown\",\"note\":{\"rain\":[true]}}\n"
                       "{\"shop\":\"by the old harbour\",\"sold\":4}\n");
    harness_write_file(harness, "part-1",
                       "Report\r\rday, caf\xE9\r01/02/2024, 1\r03/02/2024, n/a\r");
    harness_write_file(
        harness, "part-2",
        "[{\"day\": \"13/02/2024\", \"caf\xC3\xA9\": 3},\n {\"day\": \"02/02/2024\"}]");
}

static bool run_workload(Harness *harness, const Workload *workload)
{
    weir *engine = harness->engine;
    weir_handler handler = recording_handler(&harness->output);
    if (workload->setting != NULL &&
        weir_set(engine, workload->setting, workload->value) == WEIR_ERROR) {
        return false;
    }
    if (weir_execute(engine, workload->script, &handler) == WEIR_ERROR) {
        return false;
    }
    if (workload->drive != NULL && !workload->drive(harness)) {
        return false;
    }
    weir_status status = WEIR_OK;
    while (status == WEIR_OK) {
        status = weir_poll(engine, -1);
    }
    return status != WEIR_ERROR && weir_finish(engine) != WEIR_ERROR;
}

static void check_outcome(Harness *harness, bool succeeded, const char *answer)
{
    long number = harness->first_failing_allocation;
    if (succeeded) {
        if (!harness->output.lacked_memory && strcmp(harness->output.csv.text, answer) != 0) {
            fail_msg("allocation %ld: no error, but the answer is\n%s\nwith the incidents\n%s",
                     number, harness->output.csv.text, harness->incidents.text);
        }
    } else if (harness->engine != NULL) {
        const weir_error *error = weir_last_error(harness->engine);
        if (strcmp(error->sqlstate, "53200") != 0) {
            fail_msg("allocation %ld: SQLSTATE %s, %s", number, error->sqlstate, error->report);
        }
        /* A host may well try to save what it can. */
        weir_finish(harness->engine);
    }
}

/* False if the run ended before it came to the first failing allocation. */
static bool run_with_failures(Harness *harness, const Workload *workload, const char *answer,
                              long first, long last)
{
    harness->first_failing_allocation = first;
    harness->last_failing_allocation = last;
    bool succeeded = harness_open(harness) && run_workload(harness, workload);
    check_outcome(harness, succeeded, answer);

    harness_close(harness);
    if (harness->live_block_count != 0) {
        fail_msg("allocation %ld: %ld blocks leaked", first, (long)harness->live_block_count);
    }
    return harness->allocation_count >= first;
}

long sweep_stride(void)
{
    const char *text = getenv("WEIR_SWEEP_STRIDE");
    long stride = text == NULL ? 1 : strtol(text, NULL, 10);
    assert_true(stride >= 1);
    return stride;
}

void sweep(Harness *harness, Workload workload)
{
    write_inputs(harness);
    if (!run_workload(harness, &workload)) {
        fail_msg("%s", weir_last_error(harness->engine)->report);
    }
    const Transcript answer = harness->output.csv;
    size_t ending_length = strlen(workload.ending);
    assert_true(answer.length > 0 && answer.length >= ending_length);
    assert_string_equal(answer.text + answer.length - ending_length, workload.ending);
    harness_close(harness);

    /* Workloads begin alike, so each starts at its own offset. */
    long number = 1 + (long)strlen(workload.script) % sweep_stride();
    while (run_with_failures(harness, &workload, answer.text, number, number)) {
        run_with_failures(harness, &workload, answer.text, number, LONG_MAX);
        number += sweep_stride();
    }
    assert_true(number > 10);
}
