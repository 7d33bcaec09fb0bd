#include "cli/shell/editor.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/shell/completion.h"
#include "cli/shell/interrupts.h"

enum {
    HISTORY_ENTRIES = 1000,
    LISTED_WORDS = 100,
    LIST_WIDTH = 78,
};

/* libedit's callbacks could find it only through libedit, whose functions it holds. */
static Editor *the_editor;

static char *give_prompt(EditLine *line)
{
    (void)line;
    return (char *)the_editor->prompt;
}

/* libedit would wait for a key in read(), and the engine with it. */
static int read_character(EditLine *line, wchar_t *character)
{
    (void)line;
    mbstate_t state = {0};
    for (;;) {
        char byte;
        the_editor->reading = keyboard_read_byte(the_editor->keyboard, &byte);
        if (the_editor->reading != READING_DONE) {
            return -1;
        }
        size_t length = mbrtowc(character, &byte, 1, &state);
        if (length <= 1) {
            return 1;
        }
        if (length == (size_t)-1) {
            state = (mbstate_t){0};
        }
    }
}

static void list_words(const Completions *completions)
{
    size_t column = LIST_WIDTH;
    for (size_t i = 0; i < completions->count && i < LISTED_WORDS; i++) {
        size_t width = strlen(completions->words[i]) + 2;
        bool fits = column + width <= LIST_WIDTH;
        fprintf(stderr, "%s%s", fits ? "  " : "\n", completions->words[i]);
        column = (fits ? column : 0) + width;
    }
    fputs(completions->count > LISTED_WORDS ? "  ...\n" : "\n", stderr);
}

static int count_characters(const char *text, size_t length)
{
    int count = 0;
    for (size_t i = 0; i < length; i++) {
        count += (text[i] & 0xC0) != 0x80;
    }
    return count;
}

static unsigned char apply_completions(Editor *editor, const Completions *completions,
                                       const char *cursor)
{
    size_t typed_length = completions->typed_length;
    if (completions->count == 0) {
        return CC_ERROR;
    }
    if (completions->count > 1 && completions->common_length <= typed_length) {
        list_words(completions);
        return CC_REDISPLAY;
    }
    const char *word = arena_format(&editor->arena, "%.*s%s", (int)completions->common_length,
                                    completions->words[0], completions->count == 1 ? " " : "");
    if (word == NULL) {
        return CC_ERROR;
    }
    editor->library.erase(editor->line, count_characters(cursor - typed_length, typed_length));
    editor->library.insert(editor->line, word);
    return CC_REFRESH;
}

/* A tab that is pasted, or that only indents, is white space. */
static unsigned char complete(EditLine *line, wint_t key)
{
    (void)key;
    Editor *editor = the_editor;
    const LineInfo *typed = editor->library.line(line);
    size_t length = (size_t)(typed->cursor - typed->buffer);
    if (strspn(typed->buffer, " \t") >= length || keyboard_has_line(editor->keyboard)) {
        editor->library.insert(line, "\t");
        return CC_REFRESH;
    }
    ArenaMark mark = arena_mark(&editor->arena);
    Completions completions =
        completions_find(editor->session, typed->buffer, length, &editor->arena);
    unsigned char outcome = apply_completions(editor, &completions, typed->cursor);
    arena_rewind(&editor->arena, mark);
    return outcome;
}

static const char *find_history_path(Arena *arena)
{
    const char *path = getenv("WEIR_HISTORY");
    const char *home = getenv("HOME");
    if (path != NULL) {
        return path[0] != '\0' ? path : NULL;
    }
    return home != NULL ? arena_format(arena, "%s/.weir_history", home) : NULL;
}

static void load_history(Editor *editor)
{
    HistEvent event;
    editor->library.history(editor->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    editor->library.history(editor->history, &event, H_SETUNIQUE, 1);
    editor->history_path = find_history_path(&editor->arena);
    if (editor->history_path != NULL) {
        editor->library.history(editor->history, &event, H_LOAD, editor->history_path);
    }
}

static void configure(Editor *editor)
{
    const Libedit *library = &editor->library;
    EditLine *line = editor->line;
    library->set(line, EL_EDITOR, "emacs");
    library->set(line, EL_PROMPT, give_prompt);
    library->set(line, EL_GETCFN, read_character);
    library->set(line, EL_HIST, library->history, editor->history);
    library->set_wide(line, EL_ADDFN, L"weir-complete", L"Complete a keyword or a name", complete);
    library->set(line, EL_BIND, "^I", "weir-complete", NULL);
    library->set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    library->set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    library->set(line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    library->source(line, NULL);
}

/* SQL is UTF-8 whatever the locale says, and libedit follows the locale. */
static void choose_locale(void)
{
    if (setlocale(LC_CTYPE, "") == NULL || strcmp(nl_langinfo(CODESET), "UTF-8") != 0) {
        setlocale(LC_CTYPE, "C.UTF-8");
    }
}

bool editor_open(Editor *editor, Keyboard *keyboard, weir_session *session, Memory *memory)
{
    *editor = (Editor){.keyboard = keyboard, .session = session};
    arena_init(&editor->arena, memory);
    if (!libedit_load(&editor->library)) {
        return false;
    }
    the_editor = editor;
    choose_locale();
    int descriptor = dup(keyboard->descriptor);
    editor->input = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    editor->history = editor->library.history_init();
    if (editor->input != NULL && editor->history != NULL) {
        editor->line = editor->library.init("weir", editor->input, stderr, stderr);
    }
    if (editor->line == NULL) {
        return false;
    }
    load_history(editor);
    configure(editor);
    return true;
}

void editor_close(Editor *editor)
{
    if (editor->line != NULL) {
        editor->library.end(editor->line);
    }
    if (editor->history != NULL) {
        editor->library.history_end(editor->history);
    }
    if (editor->input != NULL) {
        fclose(editor->input);
    }
    arena_release(&editor->arena);
    the_editor = NULL;
}

/* libedit shows the prompt before it takes the terminal, which would echo a quick key twice. */
Reading editor_read_line(Editor *editor, const char *prompt, Buffer *line)
{
    int length;
    editor->prompt = prompt;
    editor->reading = READING_DONE;
    editor->library.set(editor->line, EL_PREP_TERM, 1);
    const char *text = editor->library.gets(editor->line, &length);
    editor->prompt = NULL;
    if (editor->reading != READING_DONE) {
        return editor->reading;
    }
    if (text == NULL) {
        return READING_ENDED;
    }
    buffer_append_text(line, text);
    return READING_DONE;
}

void editor_remember(Editor *editor, const char *text)
{
    HistEvent event;
    if (editor->line != NULL &&
        editor->library.history(editor->history, &event, H_ENTER, text) > 0 &&
        editor->history_path != NULL) {
        editor->library.history(editor->history, &event, H_SAVE, editor->history_path);
    }
}

void editor_hide(Editor *editor)
{
    if (editor->prompt != NULL && !editor->is_hidden) {
        editor->is_hidden = true;
        fputs("\r\033[K", stderr);
    }
}

void editor_show(Editor *editor)
{
    if (editor->prompt == NULL) {
        return;
    }
    if (interrupts_take_terminal_change()) {
        editor_hide(editor);
        editor->library.resize(editor->line);
        editor->library.set(editor->line, EL_PREP_TERM, 0);
        editor->library.set(editor->line, EL_PREP_TERM, 1);
    }
    if (editor->is_hidden) {
        editor->is_hidden = false;
        editor->library.set(editor->line, EL_REFRESH);
    }
}
