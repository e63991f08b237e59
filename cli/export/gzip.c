#include "cli/export/gzip.h"

#include <libdeflate.h>

#define COMPRESSION_LEVEL 6

GBytes *gzip_compress(const GString *data)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    size_t size_bytes = libdeflate_gzip_compress_bound(compressor, data->len);
    void *packed = g_malloc(size_bytes);
    size_bytes = libdeflate_gzip_compress(compressor, data->str, data->len, packed, size_bytes);
    libdeflate_free_compressor(compressor);
    return g_bytes_new_take(packed, size_bytes);
}
