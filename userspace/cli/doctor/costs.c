// SPDX-License-Identifier: MIT
/*
 * Measures the cost model's figures, and writes them to costs.json for --costs.
 *
 * A figure is the difference between the times of two scripts, divided by how much more one of them
 * does. A GPU that was idle runs at a low clock, so each script first keeps it busy, and then the
 * fastest of several runs counts.
 */
#include <math.h>

#include "cli/common/device.h"
#include "cli/common/json_report.h"
#include "cli/doctor/trials.h"
#include "observers/cost.h"
#include "shared/vagx_chip.h"
#include "util/file.h"

#define RUNS 8
#define WARM_UP_TRIPS 400000 /* about 12 ms */

#define WARM_UP_CODE                                                                               \
	"#agxkit [code warm_up]\nmov_imm16 r0l, 0\nmov_imm32 r1, 0\n"                              \
	"if_icmp 0, 0, icond=eq, nest=1\ntop:\niadd r1, r1, 1\n"                                   \
	"while_icmp r1, u0, icond=ult, nest=1\njmp_any distance=top\npop_exec nest=1\nstop\n"

struct text {
	char *bytes;
	size_t size_B;
};

static FILE *open_text(struct text *text)
{
	FILE *stream = open_memstream(&text->bytes, &text->size_B);

	if (!stream)
		out_of_memory();
	return stream;
}

/* Gives the whole script, and in `count` what the trial's `write` gives. */
static char *write_script(const struct doctor_run *run, const struct trial *trial, bool is_longer,
			  double *count)
{
	/* Anything else has no clock to raise, and would take minutes. */
	const bool is_real = cli_device_kind(run->device.fd) == CAPTURE_HARDWARE;
	struct text whole, set_up, commands;
	const struct trial_script script = {
		trial,
		vagx_count_cores(&run->device.params),
		run->device.params.num_clusters_total,
		is_longer,
		open_text(&whole),
		open_text(&set_up),
		open_text(&commands),
	};

	fputs(WARM_UP_CODE, script.blocks);
	*count = trial->write(&script);
	fclose(script.set_up);
	fclose(script.commands);
	fprintf(script.blocks, "[test]\n%s#agxkit dispatch @warm_up %u 256 %u\n", set_up.bytes,
		script.cores * 256, is_real ? WARM_UP_TRIPS : 1);
	for (unsigned i = 0; i < (is_real ? RUNS : 1); i++)
		fputs(commands.bytes, script.blocks);
	fclose(script.blocks);
	free(set_up.bytes);
	free(commands.bytes);
	return whole.bytes;
}

/* The first span is the warm-up's. */
static double fastest_ns(const struct doctor_timer *timer, enum timed_stage stage)
{
	double ns = INFINITY;

	for (unsigned i = 1; i < timer->count; i++)
		if (timer->spans[i].stage == stage)
			ns = MIN(ns, timer->spans[i].ns);
	return ns;
}

static bool run_trial(struct doctor_run *run, struct doctor_timer *timer, const struct trial *trial,
		      json_object *figures, struct error *error)
{
	double ns[2] = { 0 }, count = 1;

	for (unsigned longer = trial->unit == TRIAL_FIXED_NS; longer < 2; longer++) {
		char *script = write_script(run, trial, longer, &count);
		bool ok = doctor_timer_run(timer, run, PIPE_TESS_DEFAULT, script, error);

		free(script);
		if (!ok)
			return error_prefix(error, "%s: ", trial->figure);
		ns[longer] = fastest_ns(timer, trial->stage);
	}

	double per_ns =
		(trial->unit == TRIAL_CYCLES ? run->device.params.max_frequency_khz / 1e6 : 1) /
		count;
	double value = pow((ns[1] - ns[0]) * per_ns, trial->unit == TRIAL_PER_NS ? -1 : 1);
	struct error unfit;
	char text[32];

	/* One that is lost in the noise is left as it was published. */
	snprintf(text, sizeof(text), "%.5g", value);
	if (cost_figure_check(trial->figure, value, &unfit))
		json_object_object_add(figures, trial->figure,
				       json_object_new_double_s(value, text));
	else
		strcpy(text, "-");
	printf("%-18s %10s %12.0f %12.0f %12.6g\n", trial->figure, text, ns[0], ns[1], per_ns);
	return true;
}

static bool run_trials(struct doctor_run *run, struct doctor_timer *timer, struct error *error)
{
	const struct drm_asahi_params_global *params = &run->device.params;
	json_object *top = json_object_new_object(), *figures = json_object_new_object();
	bool ok = true;

	if (run->device.chip)
		cli_json_add_text(top, "chip", run->device.chip->gpu);
	json_object_object_add(top, "figures", figures);
	cli_json_add_number(figures, "cores", vagx_count_cores(params));
	cli_json_add_number(figures, "clusters", params->num_clusters_total);
	cli_json_add_number(figures, "clock_mhz", params->max_frequency_khz / 1000);
	printf("%-18s %10s %12s %12s %12s\n", "figure", "value", "shorter ns", "longer ns",
	       "scale");
	for (size_t i = 0; ok && !run->wrong && i < doctor_trial_count; i++)
		ok = run_trial(run, timer, &doctor_trials[i], figures, error);

	/* A step runs in the report's folder. */
	char *text = xasprintf("%s\n", cli_json_text(top));

	ok = ok && (run->wrong || file_replace("costs.json", text, strlen(text), error));
	free(text);
	json_object_put(top);
	return ok;
}

bool doctor_measure_costs(struct doctor_run *run, struct error *error)
{
	return doctor_with_timer(run, run_trials, error);
}
