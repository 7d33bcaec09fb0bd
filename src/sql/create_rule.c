/*
 * Queries that act:
 *
 *   CREATE SINK name TO target AS query [WITH RESET]
 *   CREATE RULE name [ON inputs] IF query [PER ([columns]) [AFTER d]]
 *     THEN action [ON CLEAR action] [WITH RESET]
 */
#include "sql/grammar.h"

#include "sql/unsupported.h"

static bool parse_target(Parser *parser, AstTarget *target)
{
    if (!parser_expect(parser, "TO")) {
        return false;
    }
    if (!parser_at(parser, "string") && !parser_at(parser, "STDOUT")) {
        parser_expected(parser, "a target in single quotes, or stdout");
        return parser_hint(parser, "write TO 'alerts.csv'");
    }
    return parser_take(parser, &target->name) &&
           (parser_at(parser, "WITH RESET") ||
            parse_options(parser, &target->options, &target->option_count));
}

static bool parse_acting_query(Parser *parser, const char *keyword, AstStatement *statement)
{
    if (parser_expect(parser, keyword)) {
        parse_defining_query(parser, statement);
    }
    return statement->query != NULL;
}

bool parse_create_sink(Parser *parser, AstStatement *statement)
{
    AstAction *send = &statement->rule.then;
    if (!parse_if_not_exists(parser, statement) ||
        !parse_object_name(parser, "a name", &statement->name)) {
        return false;
    }
    *send = (AstAction){.kind = AST_ACTION_SEND, .place = parser_place(parser)};
    if (!parse_target(parser, &send->target) || !parse_acting_query(parser, "AS", statement)) {
        return false;
    }
    statement->resets = parser_accept(parser, "WITH RESET");
    return true;
}

static bool parse_called(Parser *parser, AstAction *action)
{
    skip_schema_of_call(parser);
    if (!parser_at(parser, "name (")) {
        parser_expected(parser, "a function and its arguments");
        return parser_hint(parser, "write CALL notify(host, cpu)");
    }
    action->call = parse_call(parser);
    return action->call != NULL;
}

static bool parse_action(Parser *parser, AstAction *action)
{
    action->place = parser_place(parser);
    if (parser_accept(parser, "CALL")) {
        action->kind = AST_ACTION_CALL;
        return parse_called(parser, action);
    }
    if (parser_accept(parser, "INSERT")) {
        action->kind = AST_ACTION_INSERT;
        return parser_expect(parser, "INTO") &&
               parse_object_name(parser, "a stream", &action->stream) &&
               (!parser_at(parser, "(") || parser_take_column_names(parser, &action->columns));
    }
    if (parser_accept(parser, "SEND")) {
        action->kind = AST_ACTION_SEND;
        return parse_target(parser, &action->target);
    }
    parser_expected(parser, "CALL, INSERT INTO or SEND TO");
    return parser_hint(parser,
                       "the actions are: CALL f(a, b), INSERT INTO stream, and SEND TO 'target'");
}

bool parse_rule_name(Parser *parser, AstName *name)
{
    if (!parse_object_name(parser, "a name", name)) {
        return false;
    }
    if (!parser_at(parser, ": number")) {
        return true;
    }
    AstName number;
    parser_advance(parser);
    if (!parser_take(parser, &number)) {
        return false;
    }
    name->text = arena_format(parser->arena, "%s:%s", name->text, number.text);
    return name->text != NULL;
}

static bool parse_inputs(Parser *parser, AstNames *inputs)
{
    do {
        AstName name;
        if (!parse_input_name(parser, &name) ||
            !arena_append(parser->arena, &inputs->items, &inputs->count, &name, sizeof name)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return true;
}

/* Takes a clause that only an alert has. */
static bool parse_alert_words(Parser *parser, const AstRule *rule, const char *words)
{
    if (rule->is_alert) {
        return parser_expect(parser, words);
    }
    error_at(parser->error, parser_place(parser), SQLSTATE_SYNTAX_ERROR, "%s needs PER", words);
    return parser_hint(
        parser,
        "name the columns that tell one alert from another, or write PER () if there is only one: "
        "IF query PER (host) AFTER 1 MINUTE THEN ... ON CLEAR ...");
}

static bool parse_key(Parser *parser, AstRule *rule)
{
    return parser_accept(parser, "( )") || parser_take_column_names(parser, &rule->per);
}

static bool parse_delay(Parser *parser, AstRule *rule)
{
    if (!parse_alert_words(parser, rule, "AFTER")) {
        return false;
    }
    if (parser_at(parser, "UNBOUNDED")) {
        return parser_fail(parser, "this alert would never act", "write a length: AFTER 1 MINUTE");
    }
    return parse_duration(parser, &rule->after);
}

static bool refuse_rewrite_rule(Parser *parser)
{
    return !parser_at(parser, "AS ON") ||
           report_unsupported(
               parser, "a rewrite rule",
               "a rule here acts on a query's rows: CREATE RULE name IF query THEN action");
}

bool parse_create_rule(Parser *parser, AstStatement *statement)
{
    AstRule *rule = &statement->rule;
    parser->is_in_rule = true;
    if (!parse_if_not_exists(parser, statement) || !parse_rule_name(parser, &statement->name) ||
        !refuse_rewrite_rule(parser) ||
        (parser_accept(parser, "ON") && !parse_inputs(parser, &rule->inputs)) ||
        !parse_acting_query(parser, "IF", statement)) {
        return false;
    }
    rule->is_alert = parser_accept(parser, "PER");
    if ((rule->is_alert && !parse_key(parser, rule)) ||
        (parser_at(parser, "AFTER") && !parse_delay(parser, rule))) {
        return false;
    }
    if (!parser_expect(parser, "THEN") || !parse_action(parser, &rule->then)) {
        return false;
    }
    if (parser_at(parser, "ON") &&
        !(parse_alert_words(parser, rule, "ON CLEAR") && parse_action(parser, &rule->on_clear))) {
        return false;
    }
    if (parser_at(parser, ",") || parser_at(parser, "AND")) {
        return parser_fail(parser, "a rule has one action", "for two actions, write two rules");
    }
    statement->resets = parser_accept(parser, "WITH RESET");
    return true;
}
