// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-bmv2-importer.h"
#include "pisa-exact-arithmetic.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa
{

void
Bmv2Importer::ReadParser()
{
    const Document& parser = m_json.At("parsers").At(0);
    std::vector<const Document*> states;
    for (const Document& state : parser.GetItems("parse_states"))
    {
        const bool first = state.At("name") == parser.At("init_state");
        states.insert(first ? states.begin() : states.end(), &state);
    }
    for (Id id = 0; id < states.size(); ++id)
    {
        m_states[states[id]->At("name").AsText()] = id;
    }
    Lookup(m_states, parser.At("init_state"), "parser state");
    m_inParser = true;
    for (const Document* json : states)
    {
        m_source = {};
        ParserState state{json->At("name").AsText(), {}, {}, {}, SourceOf(*json)};
        for (const Document& operation : json->GetItems("parser_ops"))
        {
            ReadParserOperation(operation, state.body);
        }
        for (const Document& key : json->GetItems("transition_key"))
        {
            state.keys.push_back(ReadOperand(key));
        }
        for (const Document& transition : json->GetItems("transitions"))
        {
            state.transitions.push_back(ReadTransition(transition, state.keys));
        }
        // Where nothing matches, BMv2 accepts; p4c spells out the error itself.
        const auto isDefault = [](const Transition& each) {
            return each.values.empty() && each.valueSet == NONE;
        };
        if (std::none_of(state.transitions.begin(), state.transitions.end(), isDefault))
        {
            state.transitions.emplace_back();
        }
        m_program.parser.push_back(std::move(state));
    }
    m_inParser = false;

    // The format lets a compiler give NoError any number, but metadata starts at zero.
    const auto& errors = m_program.errors;
    if (const size_t code = std::find(errors.begin(), errors.end(), "NoError") - errors.begin();
        code != 0)
    {
        Block& start = m_program.parser[0].body;
        start.insert(start.begin(), Make(StatementKind::ASSIGN, 0, {Constant(code, 32)}));
        start[0].targets = {Standard(PARSER_ERROR)};
    }
}

void
Bmv2Importer::ReadParserOperation(const Document& operation, Block& out)
{
    const std::string& op = operation.At("op").AsText();
    const Document& args = operation.At("parameters");
    if (op == "extract" || op == "extract_VL")
    {
        const std::string& type = args.At(0).At("type").AsText();
        const Document& value = args.At(0).At("value");
        Statement extract =
            Make(type == "regular" ? StatementKind::EXTRACT : StatementKind::EXTRACT_NEXT);
        extract.id = type == "regular"
                         ? Lookup(m_headers, value, "header")
                         : Lookup(m_stacks, type == "stack" ? value : value.At(0), "stack");
        extract.index = type == "union_stack" ? MemberOf(value.At(0), value.At(1)) : 0;
        if (op == "extract_VL")
        {
            extract.args = {AsCount(ReadOperand(args.At(1)))};
        }
        out.push_back(std::move(extract));
    }
    else if (op == "verify")
    {
        out.push_back(
            Make(StatementKind::VERIFY,
                 0,
                 {NonZero(ReadOperand(args.At(0))), Narrow(ReadOperand(args.At(1)), 32)}));
    }
    else if (op == "advance")
    {
        out.push_back(Make(StatementKind::ADVANCE, 0, {AsCount(ReadOperand(args.At(0)))}));
    }
    else
    {
        ReadPrimitive(op == "primitive" ? args.At(0) : operation, out);
    }
}

Transition
Bmv2Importer::ReadTransition(const Document& json, const std::vector<Expr>& keys) const
{
    Transition transition;
    transition.next =
        json.Has("next_state") ? Lookup(m_states, json.At("next_state"), "parser state") : ACCEPT;
    const std::string type = json.Get("type", "hexstr").AsText();
    if (type == "parse_vset")
    {
        if (json.Has("mask"))
        {
            Refuse(json, "a value set with a mask");
        }
        transition.valueSet = Lookup(m_valueSets, json.At("value"), "value set");
    }
    else if (type != "default" && json.At("value").AsText() != "default")
    {
        // The keys stand end to end, each padded to whole bytes.
        uint64_t low = 0;
        for (const Expr& key : keys)
        {
            low += (key.type.width + 7) / 8 * 8;
        }
        const uint32_t width = std::min<uint64_t>(low, MAX_WIDTH);
        const Value value = Cast(ReadNumber(json.At("value")), width).value;
        const Value mask =
            json.Has("mask") ? Cast(ReadNumber(json.At("mask")), width).value : Value::Ones(width);
        for (const Expr& key : keys)
        {
            low -= (key.type.width + 7) / 8 * 8;
            transition.values.push_back(value.Slice(low, key.type.width));
            transition.masks.push_back(mask.Slice(low, key.type.width));
        }
    }
    return transition;
}

} // namespace ns3::innet::pisa
