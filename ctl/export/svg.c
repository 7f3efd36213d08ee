// SPDX-License-Identifier: GPL-2.0-only
// A flame graph in one SVG file. It is whole without its script, which adds zoom and search.
// Names go only into text nodes, never into an attribute, the style or the script.
#include <math.h>

#include "base/text.h"
#include "export/export.h"

#define TOP 104
#define ROW 18
#define BOTTOM 12
// Narrower frames are left out, so that the file's size does not follow the recording's.
#define MIN_SHARE 1e-4
#define MIN_LABELLED_SHARE 0.015
#define MAX_NAME_BYTES 1000
#define SHADES 5
#define TOO_FEW_SAMPLES 0xe4e4e4

#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

extern const char svg_style[], svg_script[];
EMBED(svg_style, "ctl/export/svg.css");
EMBED(svg_script, "ctl/export/svg.js");

static const struct {
	const char *name;
	uint32_t from, to; // the colours between which its frames vary
} kinds[FRAME_KINDS] = {
	[FRAME_CONTEXT] = { "task", 0xd5d9e0, 0xd5d9e0 },
	[FRAME_PROGRAM] = { "program", 0xf7a35c, 0xfbd07c },
	[FRAME_LIBRARY] = { "library", 0x93cf9a, 0xc6e3a0 },
	[FRAME_KERNEL] = { "kernel", 0x8dbbea, 0xb7d9f2 },
	[FRAME_GENERATED] = { "JIT", 0xc9a8e6, 0xe2c6ee },
	[FRAME_UNKNOWN] = { "unknown", 0xcdc4ba, 0xcdc4ba },
};

// Each is darker than the last, so the order holds without colour vision.
static const uint32_t shades[SHADES] = { 0xdcebf5, 0xfde9a8, 0xfdbf6b, 0xf98d52, 0xee5a4a };

struct painter {
	FILE *out;
	const struct stacks *stacks;
	const struct svg_view *view;
	const struct call_tree *tree;
	double whole;
};

static void print_text(FILE *out, const char *text)
{
	char *cut = format_string("%.*s", MAX_NAME_BYTES, text), *safe = text_safe_utf8(cut);

	for (const char *at = safe; *at; at++) {
		if (strchr("<>&", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
	}
	free(safe);
	free(cut);
}

static uint32_t blend(uint32_t from, uint32_t to, double part)
{
	uint32_t colour = 0;

	for (int shift = 0; shift < 24; shift += 8)
		colour |= (uint32_t)lround((1 - part) * (from >> shift & 0xff) +
					   part * (to >> shift & 0xff))
			  << shift;
	return colour;
}

static uint32_t colour_of(const struct painter *painter, const struct heat *heat, uint32_t node)
{
	const struct flame *flame = painter->view->flame;
	const struct flame_label *label = &flame->labels.at[painter->tree->nodes.at[node].row];
	uint64_t hash = 0;
	double place;
	int below;

	if (!heat) {
		// By name, so that a function looks the same wherever it is.
		for (const char *at = label->name; *at; at++)
			hash = hash_pair(hash, (unsigned char)*at);
		return blend(kinds[label->kind].from, kinds[label->kind].to, (uint8_t)hash / 255.0);
	}
	place = heat_at(heat, flame, node);
	if (isnan(place))
		return TOO_FEW_SAMPLES;
	place = heat->top > 0 ? fmin(place / heat->top, 1) * (SHADES - 1) : 0;
	below = (int)fmin(place, SHADES - 2);
	return blend(shades[below], shades[below + 1], place - below);
}

static double share_of(const struct painter *painter, uint32_t node)
{
	return export_width(painter->stacks, &painter->tree->nodes.at[node].amount) /
	       painter->whole;
}

static void print_rate(FILE *out, double rate)
{
	fprintf(out, "%.*f", (rate < 99.5) + (rate < 0.995), rate);
}

static void print_title(const struct painter *painter, uint32_t node,
			const struct flame_label *label)
{
	uint64_t samples = painter->tree->nodes.at[node].amount.samples;
	FILE *out = painter->out;

	fputs("<title>", out);
	print_text(out, label->name);
	fprintf(out, "\n%.2f%%, %s", 100 * share_of(painter, node), text_samples(samples).text);
	if (label->object) {
		fputs(", in ", out);
		print_text(out, label->object);
	}
	vec_for_each(heat, &painter->view->heats->all) {
		double rate = heat_at(heat, painter->view->flame, node);

		if (isnan(rate))
			continue;
		fputc('\n', out);
		print_rate(out, rate);
		fputc(' ', out);
		print_text(out, heat->unit);
	}
	fputs("</title>", out);
}

// Each frame is a viewport of its own, which cuts its name off at any width of the window.
static void print_frame(const struct painter *painter, uint32_t node, double left, int depth)
{
	const struct flame_label *label =
		&painter->view->flame->labels.at[painter->tree->nodes.at[node].row];
	double share = share_of(painter, node);
	FILE *out = painter->out;

	fprintf(out, "<svg x=\"%.5f%%\" y=\"%d\" width=\"%.5f%%\" height=\"%d\" data-fills=\"#%06x",
		100 * left, depth * ROW, 100 * share, ROW, colour_of(painter, NULL, node));
	vec_for_each(heat, &painter->view->heats->all)
		fprintf(out, " #%06x", colour_of(painter, heat, node));
	fputs("\">", out);
	print_title(painter, node, label);
	fprintf(out, "<rect width=\"100%%\" height=\"%d\" fill=\"#%06x\"/><text x=\"4\" y=\"13\">",
		ROW, colour_of(painter, painter->view->shown, node));
	if (share >= MIN_LABELLED_SHARE)
		print_text(out, label->name);
	fputs("</text></svg>\n", out);
}

// Returns the depth of the deepest frame. Without `print`, that is all that it does.
static int walk(const struct painter *painter, uint32_t node, double left, int depth, bool print)
{
	size_t first, count = call_tree_children(painter->tree, node, &first);
	int deepest = depth;

	if (print)
		print_frame(painter, node, left, depth);
	for (size_t i = first; i < first + count; i++) {
		uint32_t child = painter->tree->children.at[i];
		double share = share_of(painter, child);
		int reached = share >= MIN_SHARE ? walk(painter, child, left, depth + 1, print) : 0;

		deepest = reached > deepest ? reached : deepest;
		left += share;
	}
	return deepest;
}

static void print_swatch(FILE *out, uint32_t colour)
{
	fprintf(out, "<tspan class=\"swatch\" dx=\"12\" fill=\"#%06x\">&#9632;</tspan> ", colour);
}

static void print_legend(const struct painter *painter, const struct heat *heat)
{
	FILE *out = painter->out;

	fprintf(out, "<text class=\"legend%s\" x=\"1%%\" y=\"72\"><tspan class=\"name\">",
		heat == painter->view->shown ? " shown" : "");
	print_text(out, heat ? heat->name : "code");
	fputs("</tspan>", out);
	for (enum frame_kind kind = FRAME_PROGRAM; !heat && kind < FRAME_KINDS; kind++) {
		print_swatch(out, blend(kinds[kind].from, kinds[kind].to, 0.5));
		fputs(kinds[kind].name, out);
	}
	for (int i = 0; heat && i < SHADES; i++) {
		print_swatch(out, shades[i]);
		print_rate(out, heat->top * i / (SHADES - 1));
	}
	if (heat) {
		fputc(' ', out);
		print_text(out, heat->unit);
		print_swatch(out, TOO_FEW_SAMPLES);
		fputs("too few samples", out);
	}
	fputs("</text>\n", out);
}

void export_svg(FILE *out, const struct stacks *stacks, const struct svg_view *view)
{
	const struct call_tree *tree = &view->flame->tree;
	struct painter painter = { out, stacks, view, tree,
				   export_width(stacks, &tree->nodes.at[0].amount) };
	int height = (walk(&painter, 0, 0, 0, false) + 1) * ROW;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\">\n<title>",
		TOP + height + BOTTOM);
	print_text(out, view->title);
	fprintf(out,
		"</title>\n<style><![CDATA[\n%s]]></style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text id=\"heading\" x=\"1%%\" y=\"26\">",
		svg_style);
	print_text(out, view->title);
	fprintf(out, "</text>\n<text x=\"1%%\" y=\"48\" class=\"aside\">%s of ",
		text_samples(tree->nodes.at[0].amount.samples).text);
	print_text(out, stacks->series->all.at[stacks->series->main].name);
	fputs(". Each frame lies under its caller.</text>\n"
	      "<text id=\"status\" x=\"1%\" y=\"95\" class=\"aside\"/>\n",
	      out);
	print_legend(&painter, NULL);
	vec_for_each(heat, &view->heats->all)
		print_legend(&painter, heat);
	fprintf(out, "<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\" height=\"%d\">\n", TOP,
		height);
	walk(&painter, 0, 0, 0, true);
	fprintf(out, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", svg_script);
}
