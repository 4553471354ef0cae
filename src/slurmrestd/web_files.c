/* The dashboard's own files. They hold no data, so anyone may have them. */
#include "common/base/file.h"
#include "slurmrestd/gateway.h"

#define WEB_FILE_SIZE_MAX (1 << 20)

char *gateway_find_web_directory(void)
{
    AUTO(memory) char *program = realpath("/proc/self/exe", NULL);
    AUTO(memory) char *directory = path_directory(string_or(program, SLUICE_PREFIX "/bin/sview"));
    return path_join(directory, "../share/sluice/web");
}

int serve_web_file(struct call *call, const char *path, struct error *err)
{
    static const char *const types[][2] = {
        { ".html", "text/html; charset=utf-8" },
        { ".js", "text/javascript; charset=utf-8" },
        { ".css", "text/css; charset=utf-8" },
        { ".svg", "image/svg+xml" },
    };
    const char *name = string_equal(path, "/") ? "index.html" : path + (*path == '/');
    const char *extension = name + strspn(name, "abcdefghijklmnopqrstuvwxyz-"); /* so no path leaves the directory */
    for (size_t index = 0; index < LENGTH_OF(types); index++) {
        if (!string_equal(extension, types[index][0]))
            continue;
        AUTO(memory) char *file = path_join(call->gateway->web_directory, name);
        call->content_type = types[index][1];
        return file_read(file, WEB_FILE_SIZE_MAX, &call->answer.document.text, err);
    }
    return error_set(err, ERROR_NOT_FOUND, NULL, "there is no such page");
}
