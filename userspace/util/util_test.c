// SPDX-License-Identifier: MIT
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/test.h"

TEST(vec_keeps_items_as_it_grows)
{
	VEC(int) numbers = { 0 };
	int sum = 0;

	for (int i = 1; i <= 100; i++)
		vec_push(&numbers, i);
	vec_foreach(number, &numbers)
		sum += *number;
	assert_int_equal(sum, 5050);
	vec_free(&numbers);
}

TEST(files_are_replaced_and_read_up_to_the_limit)
{
	char path[] = "/tmp/agxkit-util-XXXXXX";
	struct error error;
	size_t size_B;

	close(mkstemp(path));
	assert_true(file_replace(path, "hello", 5, &error));

	char *text = file_read(path, 5, &size_B, &error);

	assert_string_equal(text, "hello");
	assert_int_equal(size_B, 5);
	assert_null(file_read(path, 4, &size_B, &error));
	assert_non_null(strstr(error.text, "limit of 4 bytes"));
	free(text);
	unlink(path);
}

TEST(a_private_file_stays_private)
{
	char path[] = "/tmp/agxkit-util-XXXXXX";
	struct error error;
	struct stat info;

	umask(0);
	close(mkstemp(path));
	assert_true(file_replace(path, "hello", 5, &error));
	assert_int_equal(stat(path, &info), 0);
	assert_int_equal(info.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
	unlink(path);
}

TEST(errors_name_the_file_and_cause)
{
	struct error error;

	assert_false(file_replace("/nonexistent/out", "", 0, &error));
	error_prefix(&error, "step %d: ", 2);
	assert_string_equal(error.text, "step 2: /nonexistent/out: No such file or directory");
	assert_int_equal(error.kind, ERROR_INPUT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(vec_keeps_items_as_it_grows),
		cmocka_unit_test(files_are_replaced_and_read_up_to_the_limit),
		cmocka_unit_test(a_private_file_stays_private),
		cmocka_unit_test(errors_name_the_file_and_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
