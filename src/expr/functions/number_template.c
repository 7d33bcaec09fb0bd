#include "expr/functions/number_template.h"

static const struct {
    const char *name;
    NumberPart part;
} KEYWORDS[] = {
    {"9", NUMBER_DIGIT},     {"0", NUMBER_ZERO},      {".", NUMBER_POINT},
    {"D", NUMBER_POINT},     {",", NUMBER_COMMA},     {"G", NUMBER_COMMA},
    {"L", NUMBER_CURRENCY},  {"MI", NUMBER_MINUS},    {"PL", NUMBER_PLUS},
    {"SG", NUMBER_SIGN},     {"SP", NUMBER_IGNORED},  {"S", NUMBER_ANCHORED_SIGN},
    {"PR", NUMBER_BRACKETS}, {"RN", NUMBER_ROMAN},    {"TH", NUMBER_ORDINAL},
    {"V", NUMBER_SHIFT},     {"FM", NUMBER_UNPADDED}, {"EEEE", NUMBER_EXPONENT},
    {"B", NUMBER_IGNORED},   {"C", NUMBER_IGNORED},
};

static NumberItem read_item(Scanner *scanner, bool *is_quoted)
{
    const char *start = scanner->next;
    for (size_t i = 0; !*is_quoted && i < sizeof KEYWORDS / sizeof *KEYWORDS; i++) {
        if (template_accept(scanner, KEYWORDS[i].name)) {
            return (NumberItem){KEYWORDS[i].part, {start, (size_t)(scanner->next - start)}};
        }
    }
    return (NumberItem){NUMBER_LITERAL, template_read_literal(scanner, is_quoted)};
}

/* Why the part cannot follow those before it. NULL if it can. */
static const char *find_conflict(const bool *has, NumberPart part)
{
    bool has_placed_sign = has[NUMBER_MINUS] || has[NUMBER_PLUS] || has[NUMBER_SIGN];
    bool has_sign = has_placed_sign || has[NUMBER_ANCHORED_SIGN] || has[NUMBER_BRACKETS];
    if (has[NUMBER_EXPONENT] && part != NUMBER_LITERAL) {
        return "\"EEEE\" must be the last pattern used";
    }
    switch (part) {
    case NUMBER_DIGIT:
    case NUMBER_ZERO:
        return has[NUMBER_BRACKETS] ? "digits must be ahead of \"PR\"" : NULL;
    case NUMBER_POINT:
    case NUMBER_SHIFT:
        return has[NUMBER_POINT] || (has[NUMBER_SHIFT] && part == NUMBER_POINT)
                   ? "there can be only one decimal point, and none with \"V\""
                   : NULL;
    case NUMBER_ANCHORED_SIGN:
    case NUMBER_BRACKETS:
        return has_sign ? "\"S\" and \"PR\" cannot be used with another sign" : NULL;
    case NUMBER_MINUS:
    case NUMBER_PLUS:
    case NUMBER_SIGN:
        return has[NUMBER_ANCHORED_SIGN] ? "\"S\" cannot be used with another sign" : NULL;
    case NUMBER_EXPONENT:
        return has_sign || has[NUMBER_UNPADDED] || has[NUMBER_ROMAN] || has[NUMBER_SHIFT]
                   ? "\"EEEE\" can only be used with digits and a decimal point"
                   : NULL;
    default:
        return NULL;
    }
}

static void count_cells(NumberTemplate *template, NumberPart part)
{
    bool is_fraction = template->has[NUMBER_POINT];
    int cell = template->whole_digits + is_fraction + template->fraction_digits;
    if (part == NUMBER_ANCHORED_SIGN) {
        template->sign_cell = cell;
    }
    if (part != NUMBER_DIGIT && part != NUMBER_ZERO) {
        return;
    }
    template->zeros_end = part == NUMBER_ZERO ? cell + 1 : template->zeros_end;
    template->first_zero += !is_fraction && template->zeros_end == 0;
    template->whole_digits += !is_fraction;
    template->fraction_digits += is_fraction;
    template->shift += template->has[NUMBER_SHIFT];
}

const void *number_template_compile(Text source, Text options, Arena *arena, Error *error)
{
    (void)options;
    Scanner scanner;
    if (!template_open(source, arena, &scanner, error)) {
        return NULL;
    }
    NumberTemplate template = {.is_empty = source.length == 0};
    bool is_quoted = false;
    while (!scanner_is_done(&scanner)) {
        NumberItem item = read_item(&scanner, &is_quoted);
        const char *conflict = find_conflict(template.has, item.part);
        if (conflict != NULL) {
            error_set(error, SQLSTATE_SYNTAX_ERROR, "invalid number template: %s", conflict);
            error_hint(error, "put plain text in double quotes");
            return NULL;
        }
        count_cells(&template, item.part);
        template.has[item.part] = true;
        if (item.text.length > 0 &&
            !arena_append(arena, &template.items, &template.count, &item, sizeof item)) {
            return NULL;
        }
    }
    return arena_copy(arena, &template, sizeof template);
}
