// SPDX-License-Identifier: GPL-2.0-only
// A recursive-descent compiler for formulas, and an evaluator of the trees that it builds. The
// text comes only from our own table, so a mistake in it aborts, and the unit tests compile it all.
#include "pmu/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum operation {
	NUMBER,
	INPUT,
	RATIO,
	SHARE,
	ABOVE,
	ADD = '+',
	SUBTRACT = '-',
	MULTIPLY = '*',
	DIVIDE = '/',
};

struct node {
	enum operation operation;
	int left, right; // nodes; for INPUT and RATIO, `left` is its index
	double number;
};

struct parser {
	struct program *program;
	struct ratio *ratio;
	const char *at;
};

static const struct formula_row *find_row(const struct program *program, const char *name)
{
	for (const struct formula_row *row = formulas; row->name; row++) {
		if ((row->where & program->rows) && (program->smt || !row->smt_only) &&
		    !strcmp(row->name, name))
			return row;
	}
	return NULL;
}

static int add_node(struct parser *parser, struct node node)
{
	vec_push(&parser->program->nodes, node);
	return (int)parser->program->nodes.count - 1;
}

// Consumes the next character if it is one of these, and returns it.
static char accept(struct parser *parser, const char *characters)
{
	parser->at += strspn(parser->at, " ");
	return *parser->at && strchr(characters, *parser->at) ? *parser->at++ : '\0';
}

static int parse_sum(struct parser *parser);

static int parse_until(struct parser *parser, char end)
{
	int node = parse_sum(parser);

	if (*parser->at++ != end)
		abort();
	return node;
}

static int parse_row(const struct parser *outer, const struct formula_row *row)
{
	struct parser parser = { outer->program, outer->ratio, row->text };

	return parse_until(&parser, '\0');
}

static void give_up(struct ratio *ratio, const char *reason)
{
	if (reason && !ratio->unavailable)
		ratio->unavailable = copy_string(reason);
}

static int parse_name(struct parser *parser, const char *name)
{
	struct program *program = parser->program;
	const struct formula_row *row = find_row(program, name);
	struct error error;
	int index;

	if (row && *name == '$')
		return parse_row(parser, row);
	if (row) {
		index = program_compile(program, name);
		parser->ratio->uses |= program->ratios.at[index].uses;
		give_up(parser->ratio, program->ratios.at[index].unavailable);
		return add_node(parser, (struct node){ RATIO, index });
	}
	index = program->find_input(program->context, name, &error);
	if (index < 0)
		give_up(parser->ratio, error.text);
	else
		parser->ratio->inputs |= DEMAND_BIT(index);
	return add_node(parser, (struct node){ INPUT, index });
}

static int parse_operand(struct parser *parser)
{
	char word[EVENT_TEXT_SIZE];
	struct node call;
	int length;

	if (accept(parser, "("))
		return parse_until(parser, ')');
	length = (int)strcspn(parser->at, " (),");
	snprintf(word, sizeof(word), "%.*s", length, parser->at);
	parser->at += length;
	if (isdigit((unsigned char)*word))
		return add_node(parser, (struct node){ NUMBER, .number = strtod(word, NULL) });
	if (!accept(parser, "("))
		return parse_name(parser, word);
	call = (struct node){ strcmp(word, "share") ? ABOVE : SHARE };
	call.left = parse_until(parser, ',');
	call.right = parse_until(parser, ')');
	return add_node(parser, call);
}

static int parse_chain(struct parser *parser, const char *operators,
		       int (*parse_part)(struct parser *))
{
	int left = parse_part(parser);

	for (char sign; (sign = accept(parser, operators));) {
		int right = parse_part(parser);

		left = add_node(parser, (struct node){ (enum operation)sign, left, right });
	}
	return left;
}

static int parse_product(struct parser *parser)
{
	return parse_chain(parser, "*/", parse_operand);
}

static int parse_sum(struct parser *parser)
{
	return parse_chain(parser, "+-", parse_product);
}

int program_compile(struct program *program, const char *name)
{
	const struct formula_row *row = find_row(program, name);
	struct ratio ratio = { 0 };

	if (!row)
		return -1;
	for (size_t i = 0; i < program->ratios.count; i++) {
		if (program->ratios.at[i].name == row->name)
			return (int)i;
	}
	ratio.name = row->name;
	ratio.root = parse_row(&(struct parser){ program, &ratio }, row);
	ratio.uses |= UINT64_C(1) << program->ratios.count;
	vec_push(&program->ratios, ratio);
	return (int)program->ratios.count - 1;
}

void program_free(struct program *program)
{
	vec_for_each(ratio, &program->ratios)
		free(ratio->unavailable);
	vec_free(&program->ratios);
	vec_free(&program->nodes);
}

static struct value combine(enum operation operation, double a, double b)
{
	switch (operation) {
	case ADD:
		return (struct value){ a + b };
	case SUBTRACT:
		return (struct value){ a - b };
	case MULTIPLY:
		return (struct value){ a * b };
	case SHARE:
		return (struct value){ b > 0 ? fmin(fmax(a / b, 0), 1) : 0 };
	case ABOVE:
		return (struct value){ a > b };
	default:
		return b ? (struct value){ a / b }
			 : (struct value){ .unavailable = "its events did not occur" };
	}
}

struct evaluation {
	const struct program *program;
	const struct ratio *ratio;
	input_reader *read;
	const void *context;
};

static struct value evaluate(const struct evaluation *of, int index)
{
	const struct node *node = &of->program->nodes.at[index];
	struct value left, right;

	if (node->operation == NUMBER)
		return (struct value){ node->number };
	if (node->operation == INPUT)
		return of->read(of->context, of->ratio, node->left);
	if (node->operation == RATIO)
		return program_evaluate(of->program, node->left, of->read, of->context);
	left = evaluate(of, node->left);
	if (left.unavailable)
		return left;
	right = evaluate(of, node->right);
	return right.unavailable ? right : combine(node->operation, left.number, right.number);
}

struct value program_evaluate(const struct program *program, int ratio, input_reader *read,
			      const void *context)
{
	struct evaluation of = { program, &program->ratios.at[ratio], read, context };

	if (of.ratio->unavailable)
		return (struct value){ .unavailable = of.ratio->unavailable };
	return evaluate(&of, of.ratio->root);
}
