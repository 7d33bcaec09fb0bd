/* Shared libraries. */
#include "engine/routines/routines.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

/* It always has a slash, so that dlopen looks nowhere else. */
static const char *full_path(const Execution *execution, AstName library, const char *suffix)
{
    weir *engine = execution->engine;
    library.text = arena_format(execution->arena, "%s%s", library.text, suffix);
    return library.text == NULL ? NULL
                                : settings_find_path(&engine->settings, PATH_OF_PLUGIN, library,
                                                     execution->arena, &engine->error);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* As in PostgreSQL, the suffix may be left out. */
static const char *find_file(const Execution *execution, AstName library)
{
    const char *dot = strrchr(library.text, '.');
    bool has_suffix = dot != NULL && strcmp(dot, ".so") == 0;
    const char *plain = full_path(execution, library, "");
    const char *suffixed = full_path(execution, library, has_suffix ? "" : ".so");
    if (plain == NULL || suffixed == NULL) {
        return NULL;
    }
    if (is_file(plain) || is_file(suffixed)) {
        return is_file(plain) ? plain : suffixed;
    }
    Error *error = &execution->engine->error;
    error_at(error, library.place, SQLSTATE_UNDEFINED_FILE, "there is no library \"%s\"",
             library.text);
    if (has_suffix) {
        error_detail(error, "\"%s\" is not a file that can be reached", plain);
    } else {
        error_detail(error, "neither \"%s\" nor \"%s\" is a file that can be reached", plain,
                     suffixed);
    }
    const PathRules *rules = settings_path_rules(&execution->engine->settings, library.place);
    error_hint(error, "a relative path starts from the folder of %s",
               path_is_limited(rules, PATH_OF_PLUGIN) ? "--plugins" : "the script");
    return NULL;
}

static void *load(const Execution *execution, AstName library)
{
    const char *path = find_file(execution, library);
    if (path == NULL) {
        return NULL;
    }
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (handle == NULL) {
        Error *error = &execution->engine->error;
        error_at(error, library.place, SQLSTATE_IO_ERROR, "the library \"%s\" cannot be loaded",
                 library.text);
        error_detail(error, "%s", dlerror());
        error_hint(error, "build it with cc -shared -fPIC, and link it with all that it calls; it "
                          "can call none of the weir_ functions");
    }
    return handle;
}

/* By the library's own table of symbols, so that nothing is read that is not there. */
static bool is_large_enough_data(const void *address)
{
    Dl_info info;
    const ElfW(Sym) *entry = NULL;
    if (dladdr1(address, &info, (void **)&entry, RTLD_DL_SYMENT) == 0 || entry == NULL ||
        ELF64_ST_TYPE(entry->st_info) != STT_OBJECT || entry->st_size < sizeof(uint64_t) ||
        (uintptr_t)address % _Alignof(weir_routine) != 0) {
        return false;
    }
    bool is_of_this_version = *(const uint64_t *)address == WEIR_ROUTINE_VERSION;
    return !is_of_this_version || entry->st_size >= sizeof(weir_routine);
}

static const weir_routine *find_symbol(void *handle, AstName library, AstName symbol, Error *error)
{
    const void *address = dlsym(handle, symbol.text);
    if (address == NULL) {
        error_at(error, symbol.place, SQLSTATE_UNDEFINED_FUNCTION,
                 "the library \"%s\" has no symbol \"%s\"", library.text, symbol.text);
        error_hint(error, "define it there as WEIR_EXPORT const weir_routine %s = {...}",
                   symbol.text);
        return NULL;
    }
    if (!is_large_enough_data(address)) {
        error_at(error, symbol.place, SQLSTATE_WRONG_OBJECT_TYPE,
                 "the symbol \"%s\" is no weir_routine", symbol.text);
        error_hint(error, "name the weir_routine that describes a function, not the C function");
        return NULL;
    }
    if (!descriptor_check(address, symbol.text, error)) {
        error_locate(error, symbol.place);
        return NULL;
    }
    return address;
}

const weir_routine *library_find_routine(const Execution *execution, void **library)
{
    const AstFunction *function = &execution->statement->function;
    AstName symbol = function->symbol.text != NULL ? function->symbol : execution->statement->name;
    *library = load(execution, function->library);
    return *library == NULL
               ? NULL
               : find_symbol(*library, function->library, symbol, &execution->engine->error);
}

void library_unload(void *library)
{
    if (library != NULL) {
        dlclose(library);
    }
}
