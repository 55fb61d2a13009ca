// SPDX-License-Identifier: GPL-2.0-only

#include "p4-paths.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa::paths
{

Bits
ValidityBits(Id header)
{
    return {NONE, header, 1};
}

Bits
BlankBits(Id header)
{
    return {NONE, header, 0};
}

std::optional<Bits>
BitsOf(const Expr& expr)
{
    const Expr& whole = expr.op == Op::SLICE ? expr.args[0] : expr;
    if (expr.op == Op::IS_VALID)
    {
        return ValidityBits(expr.id);
    }
    return whole.op == Op::FIELD && expr.type.width <= 64
               ? std::optional<Bits>({whole.id, expr.index, expr.type.width})
               : std::nullopt;
}

std::optional<uint64_t>
Evaluate(const Expr& expr, const Path& path)
{
    if (expr.type.width > 64 || expr.type.isSigned)
    {
        return {};
    }
    if (expr.args.empty() || expr.op == Op::SLICE)
    {
        const std::optional<Bits> bits = BitsOf(expr);
        return expr.op == Op::CONSTANT ? expr.value.Word() : bits ? path.Find(*bits) : std::nullopt;
    }
    const std::optional<uint64_t> a = Evaluate(expr.args.front(), path);
    const std::optional<uint64_t> b = Evaluate(expr.args.back(), path);
    if (!a || !b)
    {
        return {};
    }
    const std::map<Op, uint64_t> results = {{Op::CAST, *a},
                                            {Op::ADD, *a + *b},
                                            {Op::EQUAL, *a == *b},
                                            {Op::NOT_EQUAL, *a != *b},
                                            {Op::LESS, *a < *b},
                                            {Op::LESS_EQUAL, *a <= *b},
                                            {Op::GREATER, *a > *b},
                                            {Op::GREATER_EQUAL, *a >= *b}};
    const auto result = results.find(expr.op);
    return result == results.end() ? std::nullopt
                                   : std::optional(result->second & LowMask(expr.type.width));
}

bool
AddPath(Paths& paths, const Path& path)
{
    constexpr size_t MOST_PATHS = 64;
    const auto headers = [](const Path& of) {
        return std::set(of.facts.lower_bound({BlankBits(0), false, 0}), of.facts.end());
    };
    Path* like = nullptr;
    for (Path& known : paths)
    {
        if (std::tie(known.resubmit, known.cloned, known.digested) !=
            std::tie(path.resubmit, path.cloned, path.digested))
        {
            continue;
        }
        if (std::includes(path.facts.begin(),
                          path.facts.end(),
                          known.facts.begin(),
                          known.facts.end()))
        {
            return false;
        }
        like = paths.size() >= MOST_PATHS || headers(known) == headers(path) ? &known : like;
    }
    if (like == nullptr)
    {
        paths.push_back(path);
        return true;
    }
    for (auto fact = like->facts.begin(); fact != like->facts.end();)
    {
        fact = path.facts.count(*fact) == 0 ? like->facts.erase(fact) : std::next(fact);
    }
    return true;
}

Paths
Merge(Paths paths, const Paths& more)
{
    for (const Path& path : more)
    {
        AddPath(paths, path);
    }
    return paths;
}

Paths
AssumeValue(const Paths& paths, const Expr& expr, bool equal, uint64_t value)
{
    const std::optional<Bits> bits = BitsOf(expr);
    if (expr.type.width == 1 && !equal)
    {
        return AssumeValue(paths, expr, true, value ^ 1);
    }
    Paths possible;
    for (Path path : paths)
    {
        const std::optional<uint64_t> known = Evaluate(expr, path);
        if (known ? (*known == value) != equal
                  : bits && path.facts.count({*bits, !equal, value}) != 0)
        {
            continue;
        }
        if (bits && !known)
        {
            path.facts.emplace(*bits, equal, value);
        }
        possible.push_back(std::move(path));
    }
    return possible;
}

Paths
Assume(const Paths& paths, const Expr& condition, bool holds)
{
    const Op op = condition.op;
    const std::vector<Expr>& args = condition.args;
    if (op == Op::LOGICAL_NOT)
    {
        return Assume(paths, args[0], !holds);
    }
    if (op == Op::LOGICAL_AND || op == Op::LOGICAL_OR)
    {
        return (op == Op::LOGICAL_AND) == holds
                   ? Assume(Assume(paths, args[0], holds), args[1], holds)
                   : Merge(Assume(paths, args[0], holds), Assume(paths, args[1], holds));
    }
    if ((op == Op::EQUAL || op == Op::NOT_EQUAL) && args[1].op == Op::CONSTANT &&
        args[1].type.width <= 64)
    {
        return AssumeValue(paths, args[0], (op == Op::EQUAL) == holds, args[1].value.Word());
    }
    return AssumeValue(paths, condition, true, holds ? 1 : 0);
}

} // namespace ns3::innet::pisa::paths
