// SPDX-License-Identifier: MIT
/* The ladder. Each rung adds one thing to those below it, so that its failure has few causes. */
#include "cli/doctor/doctor.h"

static const struct {
	const char *path, *summary, *text;
} scripts[] = {
#include "cli/doctor/scripts.inc"
};

static const struct doctor_step ladder[] = {
	{ "open", "open the render node", doctor_check_open,
	  .implies =
		  "The node is missing, is closed to you, or is not asahi's. Check that the kernel is Asahi's, that its driver has probed, and that you are in the group that owns the node." },
	{ "params", "read the GPU's parameters", doctor_check_params, .suits_any_gpu = true,
	  .implies =
		  "The driver is asahi, but its UAPI is not the one in Linux 6.16 and later. Nothing was submitted." },
	{ "bind", "make a VM, and bind and map buffers", doctor_check_bind, .suits_any_gpu = true,
	  .implies =
		  "The driver's memory management rejects us: suspect the kernel's address range, the page size or a lack of memory. Nothing was submitted." },
	{ "empty-submit", "submit a stream with no work", doctor_check_empty_submit,
	  .implies =
		  "No shader was involved. Suspect the queue, the command's layout, the fence or the firmware; on vagx, that `agxkit serve` is not running." },
	{ "compute-store", "store from a kernel in assembly", doctor_check_script,
	  .implies =
		  "Submission works, but the smallest kernel does not. Suspect the launch and USC words, usc_exec_base, or the CPU not seeing the GPU's writes. The compiler was not involved." },
	{ "compute-links", "follow links in a compute stream", doctor_check_script,
	  .implies =
		  "A launch works, but not after a Stream Link. Suspect the link's encoding, read-ahead past a buffer's end, or the barrier between launches." },
	{ "compiled-compute", "run a compiled kernel", doctor_check_script,
	  .implies =
		  "Assembly works, but compiled code does not. Suspect the encoding or the waits of loops, workgroup memory, barriers or atomics." },
	{ "clear", "clear a target", doctor_check_script,
	  .implies =
		  "Compute works, but the simplest render command does not. Suspect its fields, the background and end-of-tile programs, or the PBE descriptor. Nothing was drawn." },
	{ "triangle", "draw a triangle", doctor_check_script,
	  .implies =
		  "A pass works, but a draw does not. Suspect the VDM and PPP state, the vertex outputs, the coefficient bindings or the fragment shader's USC words." },
	{ "render-links", "call a draw that the CPU wrote", doctor_check_script,
	  .implies =
		  "A draw works, but not through Stream Link with Return, on which --tess-path vdm depends. Try --tess-path prefix-sum." },
	{ "index-lists", "call Index Lists that the GPU wrote", doctor_check_script,
	  .implies =
		  "The VDM calls words that the CPU wrote, but not those that a kernel wrote in the same submit. Suspect the barrier between the commands, or a cache. Try --split-submits." },
	{ "tessellator", "compare the tessellator's kernels with the CPU's",
	  doctor_check_tessellator,
	  .implies =
		  "The kernels do not give what the plain code gives on the CPU. Nothing was drawn, so suspect an instruction: shuffles, ballots, scans or rounding. Try --tess-path cpu." },
	{ "tessellation", "draw patches by each path", doctor_check_script_on_each_path,
	  .implies =
		  "The tessellator is right, but the draw is not. Suspect the merged vertex and control shader, the evaluation shader's look-up in the heap, or the indirect draw." },
	{ "geometry", "draw with a geometry shader", doctor_check_script,
	  .implies =
		  "Tessellation works, but a geometry shader does not. Suspect its count and emit kernels, primitive restart or the indirect draw." },
	{ "timing", "time the tessellation paths", doctor_time_tessellation,
	  .kind = DOCTOR_TIMING },
	{ "costs", "measure the cost model's figures", doctor_measure_costs,
	  .kind = DOCTOR_TIMING },
};

static bool is_in(const char *path, const char *folder)
{
	return !strncmp(path, folder, strlen(folder));
}

doctor_steps doctor_steps_list(void)
{
	doctor_steps steps = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(ladder); i++)
		vec_push(&steps, ladder[i]);

	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		const char *path = scripts[i].path, *name = basename(path);

		if (is_in(path, "probes/"))
			vec_push(&steps, (struct doctor_step){
						 name, scripts[i].summary, doctor_check_script,
						 .kind = DOCTOR_PROBE,
						 .dangerous = is_in(path, "probes/dangerous/") });
		vec_foreach(step, &steps) {
			if (!strcmp(step->name, name))
				step->script = scripts[i].text;
		}
	}
	return steps;
}
