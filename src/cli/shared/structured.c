#include "cli/shared/structured.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/shared/output.h"
#include "common/base/base.h"
#include "common/base/identity.h"

int structured_handle_option(struct structured *structured, int id, const char *value, struct error *err)
{
    if (string_equal(value, "list")) {
        for (int version = API_VERSION_OLDEST; version <= API_VERSION_NEWEST; version++)
            printf("v0.0.%d\n", version);
        exit(0);
    }
    const char *style = getenv("SLURM_JSON");
    bool indented = style ? string_equal_fold(style, "pretty") : isatty(STDOUT_FILENO);
    *structured = (struct structured){ true, id == OPTION_YAML ? SYNTAX_YAML
                                             : indented        ? SYNTAX_INDENTED_JSON
                                                               : SYNTAX_JSON };
    return api_version_parse(string_or(value, "latest"), &structured->version, err);
}

struct answer structured_begin(const struct structured *structured, const struct configuration *configuration)
{
    struct answer answer = { { structured->syntax }, structured->version, configuration->cluster_name };
    answer_begin(&answer);
    return answer;
}

int structured_end(struct answer *answer, const struct error *failure)
{
    AUTO(memory) char *user = identity_user_name(geteuid());
    answer->user = user;
    answer_end(answer, failure);
    answer->user = NULL;
    output_flush(&answer->document.text);
    return failure != NULL;
}
