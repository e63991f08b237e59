#include "cli/export/html/assets.h"

#include "common/embed.h"

#include <stddef.h>

/* The syntax highlighter, where Debian's node-prismjs puts it. npm's prismjs has the same layout.
 */
#ifndef PRISM_DIRECTORY
#define PRISM_DIRECTORY "/usr/share/nodejs/prismjs"
#endif

#define EMBED_PRISM(part)                                                                          \
    EMBED_TEXT(prism_##part, PRISM_DIRECTORY "/components/prism-" #part ".min.js")
#define EMBED_SCRIPT(name) EMBED_TEXT(name##_script, "cli/export/html/" #name ".js")

EMBED_TEXT(html_page, "cli/export/html/page.html");
EMBED_TEXT(html_style, "cli/export/html/page.css");
EMBED_TEXT(prism_licence, "cli/export/html/prism.license");

EMBED_PRISM(core);
EMBED_PRISM(clike);
EMBED_PRISM(c);
EMBED_PRISM(cpp);
EMBED_PRISM(objectivec);
EMBED_PRISM(fortran);
EMBED_PRISM(go);
EMBED_PRISM(rust);

EMBED_SCRIPT(dom);
EMBED_SCRIPT(format);
EMBED_SCRIPT(stacks);
EMBED_SCRIPT(highlight);
EMBED_SCRIPT(flame_layout);
EMBED_SCRIPT(flame_paint);
EMBED_SCRIPT(flame);
EMBED_SCRIPT(table);
EMBED_SCRIPT(source);
EMBED_SCRIPT(findings);
EMBED_SCRIPT(costs);
EMBED_SCRIPT(clock);
EMBED_SCRIPT(plot);
EMBED_SCRIPT(lanes);
EMBED_SCRIPT(timeline);
EMBED_SCRIPT(main);

HtmlAssets html_assets(void)
{
    static const char *const scripts[] = {prism_core,
                                          prism_clike,
                                          prism_c,
                                          prism_cpp,
                                          prism_objectivec,
                                          prism_fortran,
                                          prism_go,
                                          prism_rust,
                                          dom_script,
                                          format_script,
                                          stacks_script,
                                          highlight_script,
                                          flame_layout_script,
                                          flame_paint_script,
                                          flame_script,
                                          table_script,
                                          source_script,
                                          findings_script,
                                          costs_script,
                                          clock_script,
                                          plot_script,
                                          lanes_script,
                                          timeline_script,
                                          main_script,
                                          NULL};
    return (HtmlAssets){html_page, html_style, scripts, prism_licence};
}
