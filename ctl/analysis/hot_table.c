// SPDX-License-Identifier: GPL-2.0-only
// Names each distinct location once, and folds the tallies into rows and paths.
#include "analysis/hot_table.h"

// The codes of one location: more than one where functions are inlined.
struct span {
	uint32_t first, count;
};

struct builder {
	struct hot_table *table;
	const struct hotspots *hotspots;
	struct symbols *symbols;
	struct pool code_keys, file_names;
	VEC(struct hot_code) codes;
	VEC(struct span) spans; // by location, or by function where that is all that matters
	VEC(uint32_t) span_codes;
	struct table row_index;
	VEC(uint32_t) path;
};

static void add_code(struct builder *builder, const struct hot_code *code, uint32_t function)
{
	// Each compilation unit has its own copy of a file's name.
	const char *file =
		code->line.path ? pool_string(&builder->file_names, code->line.path) : NULL;
	uintptr_t key[] = { (uintptr_t)code->object, (uintptr_t)code->symbol, (uintptr_t)file,
			    code->line.number, function };
	uint32_t id = pool_add(&builder->code_keys, key, sizeof(key));

	if (id == builder->codes.count)
		vec_push(&builder->codes, *code);
	vec_push(&builder->span_codes, id);
}

static void name_location(struct builder *builder, uint32_t location)
{
	const struct hot_request *request = &builder->table->request;
	struct symbols *symbols = builder->symbols;
	struct hot_code code = { .location = location };
	struct source_frame frames[MAX_FRAMES] = { 0 };
	size_t count = 1;

	if (request->by & BY_CODE)
		code.object = profile_object(symbols->profile, location)->name;
	if (!(request->by & (BY_FUNCTION | BY_LINE))) {
		add_code(builder, &code, 0);
		return;
	}
	frames[0].function = symbols_name_at(symbols, location);
	if (request->inlined)
		count = symbols_frames(symbols, location, frames);
	else if (request->by & BY_LINE)
		frames[0].line = symbols_line(symbols, location);
	for (size_t i = 0; i < count; i++) {
		code.symbol = frames[i].function;
		code.inlined = i + 1 < count;
		if (request->by & BY_LINE)
			code.line = frames[i].line;
		// Static functions may share a name; the copies of an inlined one are meant to.
		add_code(builder, &code,
			 code.inlined ? UINT32_MAX : symbols_function(symbols, location));
	}
}

static void extend_path(struct builder *builder, uint32_t location, uint32_t context)
{
	struct hot_table *table = builder->table;
	bool by_function = (table->request.by & (BY_FUNCTION | BY_LINE)) == BY_FUNCTION &&
			   !table->request.inlined;
	struct span *span =
		vec_grow_to(&builder->spans,
			    by_function ? symbols_function(builder->symbols, location) : location);

	if (!span->count) {
		span->first = builder->span_codes.count;
		name_location(builder, location);
		span->count = builder->span_codes.count - span->first;
	}
	for (size_t i = 0; i < span->count; i++) {
		// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): spans have codes
		uint32_t code = builder->span_codes.at[span->first + i];
		uint32_t row = table_element(&builder->row_index, &table->rows, code, context,
					     (struct hot_row){
						     hotspots_context(builder->hotspots, context),
						     builder->codes.at[code] }) -
			       table->rows.at;

		if (table->request.recursive || !builder->path.count ||
		    builder->path.at[builder->path.count - 1] != row)
			vec_push(&builder->path, row);
		if (table->request.flat)
			break;
	}
}

static void add_tally(struct builder *builder, const struct hot_tally *tally)
{
	struct hot_table *table = builder->table;
	const struct filter *filter = table->request.filter;
	size_t depth;
	const uint32_t *stack = hotspots_stack(builder->hotspots, tally, &depth);
	struct hot_row *row;

	if (filter &&
	    !filter_admits_object(filter, profile_object(builder->symbols->profile, stack[0])))
		return;
	builder->path.count = 0;
	extend_path(builder, stack[0], tally->context);
	for (size_t i = 1; i < depth && !table->request.flat; i++)
		extend_path(builder, stack[i], tally->context);
	if (!table->rows.at)
		__builtin_unreachable();
	row = &table->rows.at[builder->path.at[0]];
	hot_amount_add(&row->self, &tally->amount);
	hot_amount_add(vec_grow_to(&table->events, row->context.event), &tally->amount);
	if (table->request.flat) {
		row->total = row->self;
	} else {
		uint32_t path = pool_add(&table->paths, builder->path.at, 4 * builder->path.count);

		hot_amount_add(vec_grow_to(&table->path_amounts, path), &tally->amount);
	}
}

static void add_totals(struct hot_table *table)
{
	uint32_t *counted_in = allocate(table->rows.count, sizeof(*counted_in)); // a path, plus one

	for (uint32_t path = 0; path < table->path_amounts.count; path++) {
		const uint32_t *rows = pool_bytes(&table->paths, path);

		for (size_t i = 0; i < pool_size(&table->paths, path) / 4; i++) {
			if (counted_in[rows[i]] != path + 1)
				hot_amount_add(&table->rows.at[rows[i]].total,
					       &table->path_amounts.at[path]);
			counted_in[rows[i]] = path + 1;
		}
	}
	free(counted_in);
}

static int hottest_first(const void *a, const void *b, void *data)
{
	const struct hot_table *table = data;
	uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
	const struct hot_row *x = &table->rows.at[i], *y = &table->rows.at[j];

	if (x->context.event != y->context.event)
		return THREE_WAY(x->context.event, y->context.event);
	if (x->context.time_ns != y->context.time_ns)
		return THREE_WAY(x->context.time_ns, y->context.time_ns);
	if (x->self.weight != y->self.weight &&
	    (!table->request.by_total || x->total.weight == y->total.weight))
		return THREE_WAY(y->self.weight, x->self.weight);
	return x->total.weight != y->total.weight ? THREE_WAY(y->total.weight, x->total.weight)
						  : THREE_WAY(i, j);
}

void hot_table_build(struct hot_table *table, const struct hotspots *hotspots,
		     struct symbols *symbols, const struct hot_request *request)
{
	struct builder builder = { table, hotspots, symbols };

	*table = (struct hot_table){ *request };
	table->request.flat |= !hotspots->with_stacks || !(request->by & BY_CODE);
	vec_for_each(tally, &hotspots->tallies)
		add_tally(&builder, tally);
	add_totals(table);
	for (uint32_t i = 0; i < table->rows.count; i++)
		vec_push(&table->ranking, i);
	if (table->ranking.count)
		qsort_r(table->ranking.at, table->ranking.count, sizeof(uint32_t), hottest_first,
			table);
	pool_free(&builder.code_keys);
	pool_free(&builder.file_names);
	vec_free(&builder.codes);
	vec_free(&builder.spans);
	vec_free(&builder.span_codes);
	table_free(&builder.row_index);
	vec_free(&builder.path);
}

void hot_table_free(struct hot_table *table)
{
	vec_free(&table->rows);
	vec_free(&table->ranking);
	vec_free(&table->events);
	pool_free(&table->paths);
	vec_free(&table->path_amounts);
}
