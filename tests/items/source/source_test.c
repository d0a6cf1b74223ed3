#include "items/source/blob.h"
#include "items/source/stamp.h"
#include "tests/items/read/cases.h"

#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#define TREES "id,name\n1,ash\n2,\"silver\nbirch\"\n3,Föhre 🌲\n"
#define TREE_ROWS "id, name\n2: 1|ash\n3: 2|silver\nbirch\n5: 3|Föhre 🌲"

TestSuite(source, .init = folder_up, .fini = folder_down);

static void append_gzip(const char *path, const char *text)
{
    gzFile file = gzopen(path, "ab");

    cr_assert_eq(gzputs(file, text), (int)strlen(text));
    cr_assert_eq(gzclose(file), Z_OK);
}

static void append_zstd(const char *path, const char *text)
{
    char packed[256];
    FILE *file = fopen(path, "abe");

    cr_assert(fwrite(packed, ZSTD_compress(packed, sizeof packed, text, strlen(text), 1), 1, file) == 1);
    cr_assert(fclose(file) == 0);
}

static const char *given_encoded(const char *path, const char *text, const char *encoding)
{
    gsize size;
    g_autofree char *bytes = g_convert(text, -1, encoding, "UTF-8", NULL, &size, NULL);

    cr_assert(bytes);
    return given_bytes(path, bytes, size);
}

static void assert_reads(const char *path, const char *settings, const char *expected)
{
    assert_transcript(transcript("csv", path, settings, (Way){0}), expected);
    assert_transcript(transcript("csv", path, settings, (Way){NULL, 4, 1, 1}), expected);
}

Test(source, archives_are_read_whole_or_refused)
{
    void (*const packers[])(const char *, const char *) = {append_gzip, append_zstd};

    for (size_t i = 0; i < G_N_ELEMENTS(packers); i++) {
        const char *path = text_of("trees%zu", i);
        struct stat status;

        packers[i](path, "id,name\n1,a");
        cr_assert(stat(path, &status) == 0);
        off_t first_member = status.st_size;

        packers[i](path, &TREES[strlen("id,name\n1,a")]);
        assert_reads(path, "", TREE_ROWS);
        cr_assert(stat(path, &status) == 0);
        for (off_t size = status.st_size - 1; size > first_member; size--) {
            cr_assert(truncate(path, size) == 0);
            assert_reads(path, "",
                         "error: trees?: the * archive is damaged (it is cut short); get the file again");
        }
    }
}

Test(source, other_encodings_load_through_the_setting_and_never_without_it)
{
    static const char *const encodings[] = {"UTF-16", "UTF-16BE", "UTF-16LE", "UTF-32", "GB18030"};

    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        const char *path = given_encoded(encodings[i], TREES, encodings[i]);

        assert_reads(path, text_of("'encoding': '%s'", encodings[i]), TREE_ROWS);
        assert_reads(path, "", "error: *: the text is not valid UTF-8; set \"encoding\" *");
    }
    given_file("latin", "name\r\nash\r\n\"a\r\nF\xf6hre\"\r\n\x81\r\n");
    assert_reads("latin", "", "error: latin:4: the text is not valid UTF-8; set \"encoding\" *");
    assert_reads("latin", "'encoding': 'windows-1252'",
                 "error: latin:5: the text is not valid windows-1252; *");
    assert_reads("latin", "'encoding': 'klingon'", "error: read: \"klingon\" is not a known encoding*");
}

Test(source, a_bad_byte_deep_in_an_archive_fails_the_read)
{
    const char *line = text_of("%0999999d\n", 0);

    append_gzip("in", "name\n");
    for (int i = 0; i < 35; i++)
        append_gzip("in", line);
    append_gzip("in", "F\xf6hre\n");
    assert_transcript(transcript("csv", "in", "", (Way){"name"}),
                      "error: in:37: the text is not valid UTF-8*");
}

Test(source, a_damaged_character_in_plain_utf8_costs_its_row)
{
    assert_reads(given_file("in", "name\nÖlbäume\nF\xc3hre\nGrünesche, \n"), "'delimiter': ';'",
                 "error: in:3: the text is not valid UTF-8*");
    assert_reads(given_file("more", "name\nÖlbäume\nF\xc3hre\nGrünföhre\n"), "",
                 "name\n2: Ölbäume\n3: rejected: the record is not valid UTF-8, unlike most of the file*\n4: "
                 "Grünföhre");
}

Test(source, other_formats_are_named)
{
    assert_reads(given_file("a.csv", "PK\x03\x04\x14"), "",
                 "error: a.csv is a spreadsheet (.xlsx, .ods) or a zip archive, not text*");
    assert_reads(given_file("b.csv", "\xd0\xcf\x11\xe0\xa1"), "",
                 "error: b.csv is an Excel spreadsheet (.xls), not text*");
    assert_reads(given_file("c.csv", "BZh91AY&SY"), "", "error: c.csv is a bzip2 archive, not text*");
}

Test(source, only_files_are_read)
{
    cr_assert(mkfifo("pipe", 0600) == 0 && mkdir("folder", 0700) == 0);
    assert_reads("pipe", "", "error: pipe is a pipe or a device*");
    assert_reads("folder", "", "error: folder is a folder*");
    assert_reads("none", "", "error: none: no such file");
    assert_reads("folder/*", "", "error: folder/*: no file matches");
}

Test(source, a_glob_is_its_files_in_order_each_with_its_own_header)
{
    given_file("in[1]/b.csv", "Name;ID\nbirch;2\n");
    given_file("in[1]/a.csv", "id,name\n1,ash");
    given_file("in[1]/c.csv", "");
    given_file("in[1]/sub.csv/x", "");
    append_gzip("in[1]/d.csv", "id,name\n3,cedar\n");
    assert_reads("in[1]/*.csv", "", "id, name\n2: 1|ash\n2: 2|birch\n2: 3|cedar");
    assert_reads("in[1]/*.csv", "'partition_by': 'file'", "id, name\n2: 1|ash\n2: 2|birch\n2: 3|cedar");

    given_file("in[1]/[ab].csv", "id,kind\n4,fir\n");
    assert_reads("in[1]/[ab].csv", "", "id, kind\n2: 4|fir");
    assert_reads("in[1]/*.csv", "",
                 "error: in[1]/a.csv has the columns [\"id\",\"name\"], but the files before it have *");
}

Test(source, a_pattern_does_not_pass_over_a_folder_that_cannot_be_read)
{
    static const char *const patterns[] = {"in/*/sub/x.csv", "in/*/sub/*.csv", "in/?/s*/x.csv", "*/*/*/*"};
    const uid_t user = geteuid();

    given_file("in/a/sub/x.csv", "id\n1\n");
    given_file("in/b/sub/x.csv", "id\n2\n");
    given_file("in/c", "not a folder");
    cr_assert(chmod(".", 0755) == 0 && symlink("nowhere", "in/d") == 0);
    for (const char *const *folder = (const char *const[]){"in", "in/a", "in/a/sub", "in/b", NULL}; *folder;
         folder++)
        cr_assert(chmod(*folder, 0755) == 0);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(Error) error = NULL;

        assert_reads(patterns[i], "", "id\n2: 1\n2: 2");
        /* Root may read anything. */
        cr_assert(chmod("in/b/sub", 0) == 0 && (user != 0 || seteuid(65534) == 0));
        GPtrArray *found = blob_list(patterns[i], &error);

        cr_assert(seteuid(user) == 0 && chmod("in/b/sub", 0755) == 0);
        cr_assert_null(found, "%s", patterns[i]);
        assert_contains(error->message, "in/b/sub/: this folder cannot be read (Permission denied)");
    }
    cr_assert(symlink("loop", "in/loop") == 0);
    assert_reads("in/*/x.csv", "", "error: in/loop/: this folder cannot be read (Too many levels*");
}

Test(source, a_zstd_window_of_two_gigabytes_is_read)
{
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    char packed[256];
    ZSTD_inBuffer in = {TREES, strlen(TREES)};
    ZSTD_outBuffer out = {packed, sizeof packed};

    cr_assert_eq(ZSTD_compressStream2(packer, &out, &in, ZSTD_e_continue), 0);
    cr_assert_eq(ZSTD_compressStream2(packer, &out, &in, ZSTD_e_end), 0);
    ZSTD_freeCCtx(packer);
    /* The frame's window descriptor, as `zstd --long=31` writes it for a pipe. */
    packed[5] = (char)((31 - 10) << 3);
    assert_transcript(transcript("csv", given_bytes("in", packed, out.pos), "", (Way){0}), TREE_ROWS);
}

Test(source, a_file_that_changes_is_not_read_on)
{
    g_autoptr(GPtrArray) files = blob_list(given_file("in", "ash"), NULL);
    const BlobInfo *file = files->pdata[0];
    g_autoptr(Blob) blob = blob_open(file->name, file->stamp, NULL);
    g_autoptr(Error) error = NULL;
    char byte;

    cr_assert_eq(blob_read(blob, 0, &byte, 1, NULL), 1);
    given_file("in", "birch");
    cr_assert_eq(blob_read(blob, 1, &byte, 1, &error), -1);
    assert_contains(error->message, "in changed while it was being read");
    cr_assert_null(blob_open(file->name, file->stamp, NULL));
}

Test(source, a_stamp_changes_with_any_file_of_a_glob)
{
    g_autoptr(Error) error = NULL;

    cr_assert_null(source_stamp("part?", &error));
    cr_assert(error_is(error, ERROR_NOT_FOUND));
    given_file("part1", "ash");
    const char *before = kept(source_stamp("part?", NULL), g_free);

    cr_assert_str_eq(kept(source_stamp("part?", NULL), g_free), before);
    given_file("part2", "");
    cr_assert_str_neq(kept(source_stamp("part?", NULL), g_free), before);
}
