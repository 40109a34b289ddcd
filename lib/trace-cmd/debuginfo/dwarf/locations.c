/*
 * Turns DWARF's location expressions into the chains of offsets and loads that a probe can follow.
 */
#include "debuginfo/dwarf/internal.h"

#define STACK_DEPTH 8

static const struct tc_location computed = { TC_LOCATION_COMPUTED };

struct expression {
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	bool listed; /* it holds for a range of addresses, not for the whole scope */
};

struct machine {
	struct tc_dwarf *dwarf;
	const struct tc_site *site;
	int depth; /* a frame base refers to the call frame, and that to a register */
	struct tc_location stack[STACK_DEPTH];
	size_t top;
};

static struct tc_location evaluate(struct machine machine, struct expression expression);

/*
 * Several statements can share an address, and an empty range tells where the value was for an
 * early one. As no instruction has run since, it still is there: with EARLIEST, that is the answer.
 */
static bool search_list(Dwarf_Die *die, unsigned name, uint64_t address, bool earliest,
			struct expression *found)
{
	Dwarf_Addr base, start, end;

	if (!tc_dw.attr(die, name, &found->attribute))
		return false;
	for (ptrdiff_t at = 0; (at = tc_dw.getlocations(&found->attribute, at, &base, &start, &end,
							&found->operations, &found->count)) > 0;) {
		found->listed = start != 0 || end != (Dwarf_Addr)-1;
		if ((address >= start && address < end) || (earliest && start == address))
			return true;
	}
	return false;
}

static bool find_expression(Dwarf_Die *die, unsigned name, uint64_t address,
			    struct expression *found)
{
	return search_list(die, name, address, false, found);
}

static struct tc_location call_frame_address(const struct machine *machine)
{
	Dwarf_CFI *const tables[] = { machine->dwarf->unwind_table,
				      tc_dw.getcfi(machine->dwarf->handle) };

	for (size_t i = 0; i < TC_COUNT(tables); i++) {
		TC_AUTO_FREE Dwarf_Frame *frame = NULL;
		struct expression rule = { 0 };

		if (tc_dw.cfi_addrframe(tables[i], machine->site->address, &frame) == 0 &&
		    tc_dw.frame_cfa(frame, &rule.operations, &rule.count) == 0)
			return evaluate(*machine, rule);
	}
	return computed;
}

static struct tc_location frame_base(const struct machine *machine)
{
	struct expression expression;
	Dwarf_Die function;

	if (!machine->site->frame.scope)
		return computed;
	function = tc_scope_function(machine->site->frame.scope)->die;
	return find_expression(&function, DW_AT_frame_base, machine->site->address, &expression)
		       ? evaluate(*machine, expression)
		       : computed;
}

/* What a register held at the function's entry can be read only there. */
static struct tc_location entry_value(const struct machine *machine, struct expression *outer,
				      const Dwarf_Op *operation)
{
	struct expression inner = { 0 };

	if (!machine->site->frame.scope ||
	    machine->site->address != tc_scope_function(machine->site->frame.scope)->entry)
		return (struct tc_location){ TC_LOCATION_GONE };
	if (tc_dw.getlocation_attr(&outer->attribute, operation, &inner.attribute) ||
	    tc_dw.getlocation(&inner.attribute, &inner.operations, &inner.count))
		return computed;
	return evaluate(*machine, inner);
}

static struct tc_location constant(uint64_t value)
{
	return (struct tc_location){ TC_LOCATION_ZERO, .addend = value };
}

static struct tc_location in_register(uint64_t number, uint64_t addend)
{
	return (struct tc_location){ TC_LOCATION_REGISTER, (unsigned)number, .addend = addend };
}

static struct tc_location in_image(uint64_t address)
{
	return address ? (struct tc_location){ TC_LOCATION_IMAGE, .addend = address } : computed;
}

/* The value that an operation without inputs pushes. */
static struct tc_location operand(const struct machine *machine, struct expression *expression,
				  const Dwarf_Op *operation)
{
	struct tc_location base;
	Dwarf_Attribute attribute;
	Dwarf_Addr address = 0;

	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return constant((uint64_t)operation->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return constant(operation->number);
	case DW_OP_reg0 ... DW_OP_reg31:
		return in_register((uint64_t)operation->atom - DW_OP_reg0, 0);
	case DW_OP_regx:
		return in_register(operation->number, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return in_register((uint64_t)operation->atom - DW_OP_breg0, operation->number);
	case DW_OP_bregx:
		return in_register(operation->number, operation->number2);
	case DW_OP_addr:
		return in_image(operation->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		if (tc_dw.getlocation_attr(&expression->attribute, operation, &attribute) == 0)
			tc_dw.formaddr(&attribute, &address);
		return in_image(address);
	case DW_OP_fbreg:
		base = frame_base(machine);
		base.addend += operation->number;
		return base;
	case DW_OP_call_frame_cfa:
		return call_frame_address(machine);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return entry_value(machine, expression, operation);
	default:
		return computed;
	}
}

/* Applies an operation to the top of the stack. False if it is not of that kind. */
static bool apply(struct machine *machine, const Dwarf_Op *operation)
{
	struct tc_location *top = &machine->stack[machine->top - 1];

	switch (operation->atom) {
	case DW_OP_deref:
		tc_location_load(top);
		return true;
	case DW_OP_plus_uconst:
		top->addend += operation->number;
		return true;
	case DW_OP_plus:
	case DW_OP_minus:
		if (machine->top < 2 || top->base != TC_LOCATION_ZERO || top->loads)
			return false;
		top[-1].addend += operation->atom == DW_OP_plus ? top->addend : -top->addend;
		machine->top--;
		return true;
	default:
		return false;
	}
}

static struct tc_location evaluate(struct machine machine, struct expression expression)
{
	bool in_memory = true;

	machine.top = 0;
	if (!expression.count || ++machine.depth > STACK_DEPTH)
		return (struct tc_location){ TC_LOCATION_GONE };
	for (size_t i = 0; i < expression.count; i++) {
		const Dwarf_Op *operation = &expression.operations[i];
		const uint8_t atom = operation->atom;
		struct tc_location value;

		if (atom == DW_OP_stack_value || atom == DW_OP_regx ||
		    (atom >= DW_OP_reg0 && atom <= DW_OP_reg31))
			in_memory = false;
		if (atom == DW_OP_stack_value || atom == DW_OP_GNU_uninit ||
		    (machine.top && apply(&machine, operation)))
			continue;
		value = machine.top < STACK_DEPTH ? operand(&machine, &expression, operation)
						  : computed;
		if (!tc_location_is_known(&value))
			return value;
		machine.stack[machine.top++] = value;
	}
	if (!machine.top)
		return computed;
	machine.stack[machine.top - 1].in_memory = in_memory;
	return machine.stack[machine.top - 1];
}

/* Narrows EXPRESSION to the piece with byte *OFFSET. False if that is smaller than SIZE bytes. */
static bool choose_piece(struct expression *expression, uint64_t *offset, uint64_t size)
{
	size_t first = 0;

	for (size_t i = 0; i < expression->count; i++) {
		const Dwarf_Op *operation = &expression->operations[i];

		if (operation->atom != DW_OP_piece)
			continue;
		if (*offset < operation->number) {
			expression->operations += first;
			expression->count = i - first;
			return size <= operation->number - *offset;
		}
		*offset -= operation->number;
		first = i + 1;
	}
	return first == 0;
}

static struct tc_location locate_without_expression(struct tc_dwarf *dwarf, Dwarf_Die *die,
						    const struct tc_variable *variable)
{
	struct tc_location location = { TC_LOCATION_GONE };
	const struct tc_symtab_entry *symbol;
	Dwarf_Attribute attribute;
	Dwarf_Sword signed_value;
	Dwarf_Word value;

	if (tc_dw.attr_integrate(die, DW_AT_const_value, &attribute)) {
		if (attribute.form == DW_FORM_sdata || attribute.form == DW_FORM_implicit_const)
			return tc_dw.formsdata(&attribute, &signed_value)
				       ? computed
				       : constant((uint64_t)signed_value);
		return tc_dw.formudata(&attribute, &value) ? computed : constant(value);
	}
	if (!variable->parameter && tc_dw.attr_integrate(die, DW_AT_external, &attribute) &&
	    (symbol = tc_symtab_named(&dwarf->code->symbols, tc_die_linkage_name(die)))) {
		location = in_image(symbol->address);
		location.in_memory = true;
	}
	return location;
}

struct tc_location tc_dwarf_locate(struct tc_dwarf *dwarf, const struct tc_site *site,
				   const struct tc_variable *variable, uint64_t *offset,
				   uint64_t size)
{
	const bool at_call = variable->parameter && site->address == site->frame.entry &&
			     site->line == site->frame.line;
	struct expression expression;
	Dwarf_Die die, origin;

	if (!tc_dw.die_addr_die(dwarf->handle, variable->die, &die))
		return computed;
	origin = tc_die_origin(&die);
	if (!search_list(&die, DW_AT_location, site->address, at_call, &expression) &&
	    !find_expression(&origin, DW_AT_location, site->address, &expression))
		return locate_without_expression(dwarf, &die, variable);
	if (!choose_piece(&expression, offset, size))
		return computed;
	return evaluate((struct machine){ dwarf, site }, expression);
}

/* Whether the parameter is said to lie, for all of the function, where the prologue will put it. */
static bool is_stored_by_prologue(const struct tc_site *site, Dwarf_Die *parameter)
{
	struct expression expression, base;
	Dwarf_Die function = site->frame.scope->die;

	if (tc_dw.tag(parameter) != DW_TAG_formal_parameter ||
	    !find_expression(parameter, DW_AT_location, site->address, &expression) ||
	    expression.listed || !expression.count)
		return false;
	if (expression.operations->atom != DW_OP_fbreg)
		return expression.operations->atom >= DW_OP_breg0 &&
		       expression.operations->atom <= DW_OP_breg31;
	return (int64_t)expression.operations->number < 0 ||
	       (find_expression(&function, DW_AT_frame_base, site->address, &base) && base.count &&
		base.operations->atom != DW_OP_call_frame_cfa);
}

void tc_dwarf_skip_prologue(struct tc_site *site)
{
	Dwarf_Die function = site->frame.scope->die, child;

	if (site->frame.inlined || site->address != site->frame.entry)
		return;
	TC_EACH_CHILD(&child, &function)
	{
		if (is_stored_by_prologue(site, &child)) {
			site->address = tc_frame_body(&site->frame);
			return;
		}
	}
}

int tc_dwarf_variable_ranges(const struct tc_site *site, const struct tc_variable *variable,
			     struct tc_address_ranges *ranges, struct tc_error *err)
{
	Dwarf_Die die;
	struct expression each = { 0 };
	Dwarf_Addr base, start, end;

	if (!tc_dw.die_addr_die(site->frame.scope->unit->dwarf->handle, variable->die, &die))
		return 0;
	if (tc_dw.attr_integrate(&die, DW_AT_const_value, &each.attribute) ||
	    (find_expression(&die, DW_AT_location, site->address, &each) && !each.listed))
		return tc_scope_ranges(site->frame.scope, ranges, err);
	if (!tc_dw.attr(&die, DW_AT_location, &each.attribute))
		return 0;
	for (ptrdiff_t at = 0; (at = tc_dw.getlocations(&each.attribute, at, &base, &start, &end,
							&each.operations, &each.count)) > 0;)
		if (tc_address_ranges_add(ranges, start, end, err))
			return -1;
	return 0;
}
