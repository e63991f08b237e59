/* The fixed parts of the page, which the build embeds. They last for the program's life. */
#pragma once

typedef struct {
    const char *page; /* a template for picture_fill() */
    const char *style;
    const char *const *scripts; /* in the order in which they run, in one scope; NULL ends them */
    const char *licence;        /* of the library among them */
} HtmlAssets;

HtmlAssets html_assets(void);
