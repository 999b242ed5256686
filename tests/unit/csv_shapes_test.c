// The shapes in which people save a table.
#include "shared/step/columns.h"
#include "tests/support/csv_reading.h"
#include "tests/support/testing.h"

static const char TYPED[] = "'types': {'n': 'int'}";

static void every_way_to_save_a_table_gives_the_clean_result(void **) {
    static const char *const FILES[] = {
        "id,n\nx,1\ny,2\n",
        "id,n\nx,1\ny,2",
        "id,n\r\nx,1\r\ny,2\r\n",
        "id,n\rx,1\ry,2\r",
        "id,n\r\r\nx,1\r\r\ny,2\r\r\n",
        "id;n\nx;1\ny;2\n",
        "id\tn\nx\t1\ny\t2\n",
        "id|n\nx|1\ny|2\n",
        "id, n\nx, 1\ny, \"2\"\n",
        "sep=;\nid;n\nx;1\ny;2\n",
        "\"sep=^\"\r\nid^n\r\nx^1\r\ny^2\r\n",
        "\"id\",\"n\"\n\"x\",\"1\"\n\"y\", \"2\" \n",
        "\n\nid,n\n\nx,1\n,\n  \n,,,,\n\"\",\"\"\ny,2\n\n",
        "id,n,,\nx,1,,\ny,2,,\n",
        "id,n,\nx,1\ny,2\n",
        "id,n\nx,1,\ny,2,\n",
        " id\u00A0, n \nx,1\ny,2\n",
        "Report\nid,n\nx,1\ny,2\n",
        "Report,\n,\nid,n\nx,1\ny,2\n",
        "Report, March\nMade today\n\nid;n\nx;1\ny;2\n",
        "id,n\nx,1\nid,n\ny,2\n",
        "id,n\nx,1\n\uFEFF\"ID\",\"N\"\ny,2\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        assert_csv(TYPED, FILES[i], "id='x' n=int:1\nid='y' n=int:2");
        assert_csv("", FILES[i], "id='x' n='1'\nid='y' n='2'");
    }
}

static void text_is_kept_as_it_is(void **) {
    assert_csv("", "a,b,c\n01234, x ,'=1\n5\" disk,\"a,\"\"b\"\"\nc\",\n",
               "a='01234' b=' x ' c=''=1'\na='5\" disk' b='a,\"b\"\nc' c=''");
    assert_csv("", "a, b\nx, y\nx,y\n\" \",\n", "a='x' b=' y'\na='x' b='y'\na=' ' b=''");
    assert_csv("'format': 'tsv', 'quotes': false", "a\tb\n\"x\" y\t\"z\n", "a='\"x\" y' b='\"z'");
}

static void a_line_break_in_a_cell_follows_the_files_own(void **) {
    assert_csv("", "a,b\r\n\"x\r\ny\",\"x\ny\"\r\n", "a='x\ny' b='x\ny'");
    assert_csv("", "a,b\n\"x\r\ny\",z\n", "a='x\r\ny' b='z'");
}

static void a_file_without_rows_has_no_records(void **) {
    assert_csv(TYPED, "", "");
    assert_csv(TYPED, "\r\n\r\n", "");
    assert_csv(TYPED, "id;n", "");
    assert_csv("'columns': ['a']", "", "");
}

static void one_column_is_not_split_or_taken_for_a_header(void **) {
    assert_csv("", "word\nword\n\n\"\"\na;b\nc\n", "word='word'\nword=''\nword='a;b'\nword='c'");
    assert_csv("'types': {'tags': 'string'}", "tags\na|b\nc|d\n", "tags='a|b'\ntags='c|d'");
    assert_csv("'skip_lines': 0", "tags\na|b\nc|d\n", "tags='a|b'\ntags='c|d'");
    assert_csv_says("", "tags\na|b\nc|d\n", "error line 1 has fewer cells");
}

static void an_unclear_header_names_the_setting(void **) {
    assert_csv_says("", "Staff\nname,city\nAnn,Rome\n", "set `skip_lines: 1` if it is a title");
    assert_csv("'skip_lines': 1", "Staff \"A\nname,city\nAnn,Rome\n", "name='Ann' city='Rome'");
    assert_csv_says("", "a,b,\nx,y,none\nx,y,5\n", "line 1 has fewer cells");
    assert_csv_says(TYPED, "key,value\nm,1\nn,2\n", "which the header lacks");
    assert_csv_says("", "Ann,1974\nBob,1975\n", "line 1 looks like data");
    assert_csv("", "land,1974\nPeru,15\n", "land='Peru' 1974='15'");
    assert_csv_says("", "a;b,c\nx;y,z\n", "set `delimiter: \",\"` or `delimiter: \";\"`");
    assert_csv("'delimiter': ';'", "a;b,c\nx;y,z\n", "a='x' b,c='y,z'");
    assert_csv_says("", "a,b,a \nx,y,z\n", "two columns are named `a`");
    assert_csv_says("", "a,a.b\nx,y\n", "`a.b` would lie within the column `a`");
    assert_csv_says("", ",a,b\n0,x,y\n", "column 1 has no name in the header, but a value on line 2");
    assert_csv("", ",a,,b\n,x,,y\n", "a='x' b='y'");
    assert_csv_says("", "\"a,b\nx,y\n", "the header on line 1 has a quote in column 1");
    assert_csv_says("'types': {'Amout': 'int'}", "id,Amount\nx,1\n", "did you mean `Amount`?");
}

static void columns_name_a_file_that_has_no_header(void **) {
    const char *settings = "'columns': ['id', 'n'], 'types': {'n': 'double'}";
    assert_csv(settings, "x,1\ny,2\n", "id='x' n=double:1\nid='y' n=double:2");
    assert_csv(settings, "ID,N\nx,1\n", "id='x' n=double:1");
    assert_csv(settings, "x;1,5\ny;2\nz;3\n", "id='x' n=double:1.5\nid='y' n=double:2\nid='z' n=double:3");
    assert_csv("'columns': ['i', 'a'], 'skip_lines': 1", ",a\n0,x\n", "i='0' a='x'");
}

static void a_column_takes_the_spelling_in_types(void **) {
    assert_csv("'types': {'Net Amount': 'int'}", "Id,NET  amount \nx,1\n", "Id='x' Net Amount=int:1");
    assert_csv("'types': {'a': 'int', 'A': 'long'}", "a,A\n1,2\n", "a=int:1 A=long:2");
    assert_csv_says("'types': {'ab': 'int'}", "Ab,AB\n1,2\n", "spell it just as the header does");
}

static char *outcome_of_step(const char *rest) {
    static const char TEXT[] = "id,amount \nx,1\n";
    g_autofree char *step = g_strdup_printf("{'read': {'file': 'a.csv'}, %s}", rest);
    return csv_outcome(step, TEXT, strlen(TEXT));
}

static void a_step_that_spells_a_column_otherwise_is_refused(void **) {
    static const char *const WRONG[] = {
        "'process': [{'$group': {'_id': null, 'sum': {'$sum': '$Amount'}}}]",
        "'process': [{'$set': {'Amount': {'$toInt': '$$ROOT.Amount'}}}]",
        "'process': [{'$match': {'$or': [{'Amount': '1'}]}}]",
        "'process': [{'$project': {'Amount': 1}}]",
        "'process': [{'$unset': ['Amount']}]",
        "'process': [{'$lookup': {'localField': 'Amount'}}]",
        "'process': [{'lua': 'doc.Amount = doc.Amount + 1'}]",
        "'write': {'fields': ['id', 'Amount']}",
    };
    static const char *const RIGHT[] = {
        "'process': [{'$set': {'Amount': '$amount'}}, {'$match': {'Amount': '$Amount'}}]",
        "'process': [{'$group': {'_id': '$id', 'Amount': {'$sum': 1}}}], 'write': {'key': ['Amount']}",
        "'process': [{'$set': {'a': {'$literal': '$Amount'}, 'b': 'Amount'}}]",
        "'process': [{'lua': 'doc.Amount = doc.amount; print(doc.Amount)'}]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(WRONG); i++) {
        g_autofree char *outcome = outcome_of_step(WRONG[i]);
        assert_contains(outcome, "reads the field `Amount`, but the column is named `amount`");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(RIGHT); i++) {
        g_autofree char *outcome = outcome_of_step(RIGHT[i]);
        assert_string_equal(outcome, "id='x' amount='1'");
    }
}

static void dotted_names_nest(void **) {
    assert_csv("", "a.b,No.,a.c.d,Amt. due,a.c.e\nv,w,x,y,z\n",
               "a={b='v' c={d='x' e='z'}} No.='w' Amt. due='y'");
}

static void a_bad_row_has_its_line_and_column(void **) {
    const char *text = "id,n\na,1\nb\nc,1,2\nd,1,\n\"e\ne\",x\n\"f\"f,1\n\xE9,1\ng,2\nh,3\ni,4\n";
    assert_csv_says(TYPED, text,
                    "id='a' n=int:1\nbad 3:2 (`n`) the row has 1 cell, but there are 2 columns\n");
    assert_csv_says(TYPED, text, "bad 4:3 the row has 3 cells");
    assert_csv_says(TYPED, text, "bad 5:3 the row has 3 cells");
    assert_csv_says(TYPED, text, "bad 7:2 (`n`) `x` is not a number");
    assert_csv_says(TYPED, text, "bad 8:1 (`id`) text follows the closing quote");
    assert_csv_says(TYPED, text, "bad 9:1 (`id`) the text is not valid UTF-8");
    assert_csv_says(TYPED, text, "windows-1252`\nid='g' n=int:2");
}

static void a_quote_that_swallows_rows_fails_the_file(void **) {
    assert_csv_says(TYPED, "id,n\na,1\n\"b,2\nc,3\n",
                    "n=int:1\nerror the quote that opens column 1 is not closed");
    assert_csv_says(TYPED, "id,n\na,1\n\"b,2\n\"c\",3\n",
                    "error the quote that opens column 1 is probably not");
}

static void another_encoding_is_named(void **) {
    assert_csv_says("", "a,b\nx,y\ncaf\xE9,y\nth\xE9,y\n",
                    "error line 3 is not valid UTF-8; name the file's encoding");
    assert_csv_says("", "ann\xE9\x65,b\nx,y\n", "error line 1 is not valid UTF-8");
    g_autofree char *outcome = csv_outcome("{'read': {'file': 'a.csv'}}", "a\0,\0b\0\n\0", 8);
    assert_contains(outcome, "`encoding: utf-16le`");
}

static void limits_are_stated(void **) {
    g_autoptr(GString) wide = g_string_new("c");
    for (uint32_t i = 0; i < MAX_COLUMNS; i++) {
        g_string_append_printf(wide, ",c%u", i);
    }
    assert_csv_says("", wide->str, "has 20001 columns, and the limit is 20000");
    g_autofree char *cell = g_strnfill(MAX_DOCUMENT_BYTES, 'x');
    g_autofree char *large = g_strconcat("a,b\n", cell, ",y\nx,y\n", nullptr);
    assert_csv("", large,
               "bad 2: the row makes a document of more than 16 MiB, which is MongoDB's limit\na='x' b='y'");
    assert_csv_says("", large + strlen("a,b\n"), "no header ends within the file's first MiB");
}

static void a_wrong_setting_says_what_to_do(void **) {
    static const char *const CASES[][2] = {
        {"'filter': {}", "put the query in `process`, as `$match`"},
        {"'collection': 'a.b'", "keep one of them"},
        {"'connection': 'a'", "move it to `write`"},
        {"'delimeter': ';'", "did you mean `delimiter`?"},
        {"'delimiter': ';;'", "one ASCII sign"},
        {"'format': 'jsonl', 'types': {}", "`types` is only for CSV and TSV"},
        {"'format': 'bson', 'encoding': 'latin1'", "only for text"},
        {"'encoding': 'klingon'", "unknown encoding"},
        {"'encoding': 'latin1//IGNORE'", "unknown encoding"},
        {"'types': {'a': 'decmal'}", "did you mean `decimal`?"},
        {"'columns': ['id'], 'types': {'ids': 'int'}", "not in `columns`; did you mean `id`?"},
        {"'columns': ['a', 'a']", "two columns are named `a`"},
        {"'columns': []", "1 to 20000 names"},
        {"'decimal_mark': 'comma'", "must be \".\" or \",\""},
        {"'date_format': 'dd/MM/yyyy'", "as in \"%d/%m/%Y\""},
        {"'date_format': '%Y-%j'", "no known letter"},
        {"'date_format': '%d/%m/%Y %I:%M'", "both %I and %p"},
        {"'timezone': 'Mars/Base'", "unknown time zone"},
        {"'skip_lines': -1", "from 0 to 10000"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        assert_csv_says(CASES[i][0], "", CASES[i][1]);
    }
    static const char *const ENCODINGS[] = {"UTF8",    "utf-8-sig", "cp1252", "windows-1252", "latin1",
                                            "latin-1", "utf-16",    "euc-kr", "cp949",        "shift_jis"};
    for (size_t i = 0; i < G_N_ELEMENTS(ENCODINGS); i++) {
        g_autofree char *setting = g_strdup_printf("'encoding': '%s'", ENCODINGS[i]);
        assert_csv(setting, "a\nx\n", "a='x'");
    }
}

static void the_description_is_fixed_and_leaves_out_the_path(void **) {
    g_autoptr(bson_t) read =
        json("{'file': 'a.csv', 'types': {'b': 'date', 'a': 'int'}, 'columns': ['b', 'a'], "
             "'encoding': 'CP1252', 'delimiter': 'tab', 'quotes': false, 'skip_lines': 2, "
             "'decimal_mark': ',', 'date_format': '%%d.%%m.%%Y', 'timezone': 'Asia/Seoul'}");
    FileInput input = {};
    assert_true(file_input_read(value_of_bson(read), &input, &(Error){}));
    g_autofree char *text = file_input_describe(&input);
    assert_string_equal(text,
                        "csv, encoding \"cp1252\", delimiter \"\\t\", quotes \"false\", decimal_mark \",\", "
                        "date_format \"%d.%m.%Y\", timezone \"Asia/Seoul\", skip_lines 2, column \"b\", "
                        "column \"a\", type \"a: int\", type \"b: date\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_save_a_table_gives_the_clean_result),
        cmocka_unit_test(text_is_kept_as_it_is),
        cmocka_unit_test(a_line_break_in_a_cell_follows_the_files_own),
        cmocka_unit_test(a_file_without_rows_has_no_records),
        cmocka_unit_test(one_column_is_not_split_or_taken_for_a_header),
        cmocka_unit_test(an_unclear_header_names_the_setting),
        cmocka_unit_test(columns_name_a_file_that_has_no_header),
        cmocka_unit_test(a_column_takes_the_spelling_in_types),
        cmocka_unit_test(a_step_that_spells_a_column_otherwise_is_refused),
        cmocka_unit_test(dotted_names_nest),
        cmocka_unit_test(a_bad_row_has_its_line_and_column),
        cmocka_unit_test(a_quote_that_swallows_rows_fails_the_file),
        cmocka_unit_test(another_encoding_is_named),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(a_wrong_setting_says_what_to_do),
        cmocka_unit_test(the_description_is_fixed_and_leaves_out_the_path),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
