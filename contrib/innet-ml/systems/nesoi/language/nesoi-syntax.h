// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_SYNTAX_H
#define NESOI_SYNTAX_H

#include "nesoi-diagnostics.h"

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// @file
/// The syntax tree. docs/reference/nesoi-language.md has the grammar.

namespace ns3::innet::nesoi::syntax
{

/// A name as written.
struct Name
{
    std::string text; ///< Its letters
    Location at;      ///< Its place
};

/// An expression.
struct Expression
{
    /// What an expression is.
    enum class Kind
    {
        Integer,
        Real,
        Boolean,
        Path,
        Call,
        Operator
    };

    Kind kind = Kind::Integer; ///< What it is
    Location at;               ///< Its place; for an Operator, that of the symbol
    uint64_t integer = 0;      ///< The exact value of an Integer
    double value = 0;          ///< The value of an Integer, Real or Boolean
    std::string text; ///< The callee, the operator ("?" has three operands) or a Path's first name
    std::vector<Name> members;        ///< The names after the dots of a Path
    std::vector<Expression> operands; ///< Of a Call or an Operator
    unsigned depth = 1;               ///< Levels of this tree
};

/// `bit<width>`, or the name of a type.
struct Type
{
    Name name;                       ///< "bit" for a bit string
    std::optional<Expression> width; ///< Only of a bit string
};

/// A member of a header or a struct, or a parameter.
struct Member
{
    Type type;             ///< Its type
    std::string direction; ///< "in", "out" or "inout" on a parser's parameter, or empty
    Name name;             ///< Its name
};

/// `header` or `struct`.
struct Record
{
    bool isHeader = false;       ///< Which of the two
    std::vector<Member> members; ///< In wire order
};

/// `typedef`.
struct Alias
{
    Type type; ///< What the new name stands for
};

/// `const`.
struct Constant
{
    Type type;        ///< Its type
    Expression value; ///< Its value
};

/// `func` in a class. One named after the class is a constructor.
struct Method
{
    Name name;                    ///< Its name
    std::vector<Type> parameters; ///< Their types
};

/// `class`.
struct Class
{
    std::vector<Method> methods; ///< Overloads included
};

/// A statement in a function.
struct Statement
{
    /// What a statement is.
    enum class Kind
    {
        Define,
        If,
        Return
    };

    Kind kind = Kind::Return;         ///< What it is
    Member variable;                  ///< What Define defines
    Expression value;                 ///< The value, or the condition of an If
    std::vector<Statement> then;      ///< Of an If
    std::vector<Statement> otherwise; ///< Of an If
};

/// A function from numbers to a number.
struct Function
{
    std::string role;               ///< "activation", "aggregation", "normalization" or "func"
    std::vector<Member> parameters; ///< Of type real
    std::vector<Statement> body;    ///< Returns on every path
};

/// `label: target;` in a transition.
struct Case
{
    Expression label; ///< A number or a constant
    Name target;      ///< A state, "accept" or "deny"
};

/// A state of a parser.
struct State
{
    Name name;                         ///< Its name
    std::optional<Expression> extract; ///< The header that it reads
    std::optional<Expression> key;     ///< The field that it tests, or `super`
    std::vector<Case> cases;           ///< Where each value of the key leads
    Name otherwise; ///< Where all else leads; "deny" if a selection has no default
};

/// A parser that may come before another.
struct Dependency
{
    Name parser;                   ///< The earlier parser
    std::optional<Expression> key; ///< The field that `super` stands for
};

/// `parser`.
struct Parser
{
    std::vector<Member> parameters;       ///< Headers and structs
    std::vector<Dependency> dependencies; ///< Empty for the first parser of a frame
    std::vector<State> states;            ///< One is "start"
};

/// Something with a global name.
struct Declaration
{
    Name name;                                                           ///< Its name
    std::variant<Record, Alias, Constant, Class, Function, Parser> body; ///< What it is
};

/// `Class object = Class(...)` or `object.method(...)`.
struct ModelStatement
{
    std::optional<Type> type; ///< Present if the statement makes the object
    Name object;              ///< The object
    Expression call;          ///< The value of a new object, or the call of a method
};

/// Everything in one or more source files.
struct Unit
{
    std::vector<Declaration> declarations;  ///< In any order
    std::vector<ModelStatement> statements; ///< In the order in which they take effect
};

/// Appends what @p text, the source with index @p file, declares and states to @p unit.
void Parse(std::string_view text, uint32_t file, Unit& unit, Diagnostics& diagnostics);

} // namespace ns3::innet::nesoi::syntax

#endif // NESOI_SYNTAX_H
