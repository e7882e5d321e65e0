// SPDX-License-Identifier: MIT
/* Draws a patch. */
#include <math.h>
#include <stdio.h>

#include "cli/tess/tess.h"
#include "util/file.h"

#define SVG_SIDE 600.0
#define SVG_MARGIN 10.0

/* u runs right and v up. The triangle domain is drawn equilateral. */
static void print_point(FILE *out, const char *format, struct tess_point point,
			enum tess_domain domain)
{
	double x = ldexp(point.u, -16), y = ldexp(point.v, -16);

	if (domain == TESS_TRIANGLES) {
		x += y / 2;
		y *= sqrt(3) / 2;
	}
	fprintf(out, format, SVG_MARGIN + SVG_SIDE * x, SVG_MARGIN + SVG_SIDE * (1 - y));
}

bool tess_mesh_save_svg(const struct tess_mesh *mesh, struct tess_mode mode, const char *path,
			struct error *error)
{
	size_t corners = mode.output == TESS_LINES ? 2 : 3, size_B;
	char *text;
	FILE *out = open_memstream(&text, &size_B);

	if (!out)
		return error_set(error, ERROR_FAILED, "%s: %m", path);

	fprintf(out, "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %g %g'>\n",
		SVG_SIDE + 2 * SVG_MARGIN, SVG_SIDE + 2 * SVG_MARGIN);
	fputs("<g fill='#dce8f5' stroke='#2f5f94' stroke-linejoin='round'>\n", out);
	for (size_t i = 0; mode.output != TESS_POINTS && i + corners <= mesh->indices.count;
	     i += corners) {
		fputs("<polygon points='", out);
		for (size_t corner = i; corner < i + corners; corner++)
			print_point(out, " %.2f,%.2f",
				    mesh->points.items[mesh->indices.items[corner]], mode.domain);
		fputs("'/>\n", out);
	}
	fputs("</g>\n<g fill='#c8452c'>\n", out);
	vec_foreach(point, &mesh->points)
		print_point(out, "<circle cx='%.2f' cy='%.2f' r='2.5'/>\n", *point, mode.domain);
	fputs("</g>\n</svg>\n", out);

	bool ok = fclose(out) == 0 ? file_replace(path, text, size_B, error) :
				     error_set(error, ERROR_FAILED, "%s: %m", path);

	free(text);
	return ok;
}
