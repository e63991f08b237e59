#include "symbolizer/places/finder.h"

#include "symbolizer/places/catalog.h"
#include "symbolizer/places/functions.h"
#include "symbolizer/places/lines.h"
#include "symbolizer/places/usdt.h"

struct PlaceFinder {
    Contents contents;
    GPtrArray *catalogs[2]; /* by `exported_only`; NULL until needed */
};

PlaceFinder *place_finder_new(Symbolizer *symbolizer)
{
    PlaceFinder *finder = g_new0(PlaceFinder, 1);
    finder->contents = symbolizer_contents(symbolizer);
    return finder;
}

void place_finder_free(PlaceFinder *finder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(finder->catalogs); i++)
        g_clear_pointer(&finder->catalogs[i], g_ptr_array_unref);
    g_free(finder);
}

static const GPtrArray *catalog_for(PlaceFinder *finder, const PlaceQuestion *question)
{
    GPtrArray **catalog = &finder->catalogs[question->exported_only];
    if (!*catalog)
        *catalog = catalog_new(&finder->contents, question->exported_only);
    return *catalog;
}

static void list_functions(const GPtrArray *catalog, const char *text, PlaceAnswer *answer)
{
    for (uint32_t i = 0; i < catalog->len; i++) {
        const CatalogFunction *function = catalog->pdata[i];
        if (*function->name &&
            (strstr(function->name, text) || (function->symbol && strstr(function->symbol, text))))
            place_answer_add_name(answer, &(PlaceName){.name = function->name,
                                                       .symbol = (char *)function->symbol,
                                                       .id = i,
                                                       .own = function->own});
    }
}

PlaceAnswer *place_finder_answer(PlaceFinder *finder, const PlaceQuestion *question)
{
    const Contents *contents = &finder->contents;
    PlaceAnswer *answer = place_answer_new();
    if (!elf_file_image(contents->binary))
        return answer;
    switch (question->task) {
    case LIST_FUNCTIONS:
        list_functions(catalog_for(finder, question), question->text, answer);
        break;
    case FIND_ENTRIES:
    case FIND_FRAMES:
        functions_find(contents, catalog_for(finder, question), question, answer);
        break;
    case LIST_FILES:
        lines_list_files(contents, question->text, answer);
        break;
    case FIND_LINE:
        lines_find(contents, question, answer);
        break;
    case LIST_USDTS:
    case FIND_USDT:
    case FIND_MARKS:
        usdt_answer(contents, question, answer);
        break;
    }
    return answer;
}
