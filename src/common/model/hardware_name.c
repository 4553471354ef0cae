#include "common/model/hardware_name.h"

#include <ctype.h>

#include "common/base/base.h"

static bool has_digit(const char *word)
{
    return strpbrk(word, "0123456789") != NULL;
}

/* Joins the words up to the first with a digit, which is the model's number, and any of `suffixes` after it. */
static char *shorten(const char *model, const char *separators, const char *noise, const char *suffixes,
                     const char *fallback)
{
    AUTO(memory) char *lower = string_copy(string_or(model, ""));
    string_lower(lower);
    AUTO(strings) struct vector words = strings_split(lower, separators);
    AUTO(buffer) struct buffer name = { 0 };
    bool numbered = false;
    VECTOR_EACH (const char, word, &words) {
        bool generation = isdigit((unsigned char)word[0]) && string_equal(word + strspn(word, "0123456789"), "th");
        if (list_text_contains(noise, word) || generation)
            continue;
        if ((numbered && !list_text_contains(suffixes, word)) || word[0] == '@')
            break;
        numbered |= has_digit(word);
        for (const char *cursor = word; *cursor; cursor++)
            if (isalnum((unsigned char)*cursor))
                buffer_add_char(&name, *cursor);
    }
    return string_copy(string_or(name.data, fallback));
}

char *hardware_name_of_gpu(const char *model)
{
    return shorten(model, " -_/()[]", "nvidia,geforce,tesla,quadro,amd,radeon,instinct,intel,r,tm,gpu,data,center",
                   "ti,super,xt,xtx,ada", "gpu");
}

char *hardware_name_of_cpu(const char *model)
{
    return shorten(model, " ()", "intel,amd,r,tm,cpu,processor,gen,3,5,7,9", "v2,v3,v4", "cpu");
}
