#include "tools/translate/debug_templates.h"

#include "base/system.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *text; // With blanks for its comments.
    ts_strings lines; // Where each begins in that.
} source;

static void blank_comments(char *text) {
    for (char *at = text; (at = strchr(at, '/')); at += *at != 0) {
        char *end = at[1] == '/' ? strchrnul(at, '\n') : at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        if (end && *end == '*')
            end += strlen("*/");
        for (; end && at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

static const source *source_at(ts_map *sources, const char *path) {
    source **known = (source **)ts_map_at(ts_scratch, sources, path, strlen(path));
    if (*known)
        return *known;
    source *file = *known = TS_NEW(ts_scratch, source, 1);
    const char *contents;
    if (ts_read_text_file(path, &contents))
        return file;
    char *text = ts_substring(ts_scratch, contents, strlen(contents));
    blank_comments(text);
    file->text = text;
    for (const char *at = text; at; at = strchr(at, '\n'), at += at != NULL)
        *TS_PUSH(ts_scratch, file->lines) = at;
    return file;
}

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

// Splits the list that begins at this `<`, and gives what follows its `>`, or NULL.
static const char *split_list(const char *at, ts_strings *parts) {
    int angles = 0, brackets = 0;
    for (const char *start = ++at; *at && *at != ';'; at++) {
        brackets += (*at == '(') - (*at == ')');
        if (brackets)
            continue;
        angles += (*at == '<') - (*at == '>');
        if (angles < 0 || (!angles && *at == ',')) {
            *TS_PUSH(ts_scratch, *parts) = ts_trim(start, at - start);
            start = at + 1;
        }
        if (angles < 0)
            return at + 1;
    }
    return NULL;
}

static const char *find_word(const char *line, const char *word) {
    const char *end = strchrnul(line, '\n');
    for (const char *at = line; (at = memmem(at, end - at, word, strlen(word))); at++)
        if ((at == line || !is_in_name(at[-1])) && !is_in_name(at[strlen(word)]))
            return at;
    return NULL;
}

// The parameters in the `template <...>` of the declaration that has its name here.
static ts_strings header_before(const source *file, const char *name) {
    ts_strings parameters = {0};
    const char *at = name;
    while (at > file->text && !strchr(";{}", at[-1]) && !ts_starts_with(at, "template"))
        at--;
    if (!ts_starts_with(at, "template"))
        return parameters;
    at = ts_skip_space(at + strlen("template"));
    const char *rest = *at == '<' ? split_list(at, &parameters) : NULL;
    return rest && rest <= name ? parameters : (ts_strings){0};
}

debug_template_parameters debug_template_parameters_of(ts_map *sources, const char *instance,
                                                       const char *path, uint64_t line) {
    debug_template_parameters found = {0};
    ts_strings arguments = {0};
    const char *open = strchr(instance, '<');
    if (!open || !path || !split_list(open, &arguments))
        return found;
    const source *file = source_at(sources, path);
    const char *plain = ts_trim(instance, open - instance);
    const char *name = *plain && line - 1 < file->lines.count
                           ? find_word(file->lines.items[line - 1], plain)
                           : NULL;
    // A specialisation's parameters are not those of its arguments.
    if (!name || *ts_skip_space(name + strlen(plain)) == '<')
        return found;
    ts_strings parameters = header_before(file, name);
    for (size_t index = 0; parameters.count == arguments.count && index < arguments.count;
         index++) {
        const char *whole = parameters.items[index], *text = ts_trim(whole, strcspn(whole, "="));
        const char *own = text + strlen(text);
        while (own > text && is_in_name(own[-1]))
            own--;
        if (own > text && *own && !strstr(text, "..."))
            *TS_PUSH(ts_scratch, found) =
                (debug_template_parameter){own, ts_trim(text, own - text), arguments.items[index]};
    }
    return found;
}
