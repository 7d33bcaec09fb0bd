/* Runs the SQL of its argument through a library of Weir, and prints the rows. */
#include <stdio.h>

#include <weir.h>

static bool print_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)context;
    (void)result;
    const char *lines = weir_rows_format(rows, WEIR_CSV, NULL);
    return lines != NULL && fputs(lines, stdout) >= 0;
}

int main(int count, char **arguments)
{
    weir *engine = count == 2 ? weir_open(NULL) : NULL;
    if (engine == NULL) {
        return 2;
    }
    weir_status status = weir_execute(engine, arguments[1], &(weir_handler){.rows = print_rows});
    if (status == WEIR_ERROR) {
        fputs(weir_last_error(engine)->report, stderr);
    }
    weir_close(engine);
    return status == WEIR_ERROR;
}
