// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_HLIR_H
#define NESOI_HLIR_H

#include "nesoi-syntax.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

/// @file
/// The high-level intermediate form: a checked program, with names and types resolved.

namespace ns3::innet::nesoi
{

/// A type, with typedefs resolved.
struct Type
{
    /// What a type is. Whatever has an error is of kind Error, and causes no further one.
    enum class Kind
    {
        Error,
        Bits,
        Bool,
        Int,
        Real,
        Header,
        Struct,
        Class,
        Builtin
    };

    Kind kind = Kind::Error; ///< What it is
    unsigned width = 0;      ///< Of Bits
    std::string name;        ///< Of a Header, Struct, Class or Builtin (such as ActivationFunction)

    /// @return the type as a program spells it
    std::string Spelling() const;
};

/// A member of a header or a struct, or a parameter.
struct Member
{
    std::string name;      ///< Its name
    Type type;             ///< Its type
    std::string direction; ///< Of a parser's parameter
};

/// A named constant.
struct Constant
{
    Type type;         ///< Bits, Bool, Int or Real
    double value = 0;  ///< Its value
    uint64_t bits = 0; ///< The exact value of a whole number that is not negative
};

/// A function written in the program or in the library.
struct Function
{
    syntax::Function definition; ///< Checked
    Location at;                 ///< Its name
    size_t cost = 0;             ///< Most operations of one call
};

/// A field of a header in a packet.
struct FieldRef
{
    std::string header; ///< The header's path below the parser's parameter, such as "ipv4"
    std::string field;  ///< The field's name
    unsigned width = 0; ///< In bits

    /// @return whether both are the same field
    bool operator==(const FieldRef& other) const
    {
        return header == other.header && field == other.field;
    }
};

/// A state of a parser, or of several parsers merged.
struct ParserState
{
    static constexpr int ACCEPT = -1; ///< Target: the packet is parsed
    static constexpr int DENY = -2;   ///< Target: the packet is dropped

    std::string name;              ///< Its name
    Location at;                   ///< Its place
    std::string extract;           ///< The header that it reads, or empty
    std::optional<FieldRef> key;   ///< The field that it tests
    bool testsSuper = false;       ///< Whether it tests the field that each dependency names
    std::map<uint64_t, int> cases; ///< Value to target: a state's index, ACCEPT or DENY
    int otherwise = ACCEPT;        ///< The target for all else
};

/// A parser that may come before another.
struct Dependency
{
    size_t parser = 0;           ///< Index of the earlier parser
    std::optional<FieldRef> key; ///< What `super` stands for after it
    Location at;                 ///< Its place
};

/// A parser.
struct Parser
{
    std::string name;                     ///< Its name
    Location at;                          ///< Its place
    std::vector<Member> parameters;       ///< Headers and structs
    std::vector<Dependency> dependencies; ///< Earlier parsers
    std::vector<ParserState> states;      ///< "start" first; transitions lead only to later states
};

/// A layer of neurons. Each computes activation(normalization(aggregation of its inputs)).
struct Layer
{
    size_t size = 0;             ///< Neurons
    std::string activation;      ///< Name of a function; none leaves the layer linear
    std::string aggregation;     ///< Name of a function; none adds the terms
    std::string normalization;   ///< Name of a function, or none
    std::vector<size_t> parsers; ///< The deepest parsers that its switches run
    Location at;                 ///< The statement that adds it
};

/// A neural network.
struct NeuralNetwork
{
    std::string name;               ///< Of its object
    Location at;                    ///< Its place
    std::vector<Layer> layers;      ///< The input layer first
    std::vector<FieldRef> features; ///< One per input, or none if the default header has them
};

/// A checked program.
struct Hlir
{
    std::vector<SourceFile> sources;   ///< What locations refer to; the library is the last
    std::map<std::string, Type> types; ///< Typedefs, headers, structs and classes
    std::map<std::string, std::vector<Member>> records;    ///< Members of each header and struct
    std::multimap<std::string, std::vector<Type>> methods; ///< "Class.method" to its overloads
    std::map<std::string, Constant> constants;             ///< By name
    std::map<std::string, Function> functions;             ///< By name
    std::map<std::string, std::string> headers; ///< Path of each header in use, to its type's name
    std::vector<Parser> parsers;                ///< Each after those that it depends on
    std::vector<NeuralNetwork> networks;        ///< In the order of the source
};

/// @return the value of the checked function @p name for @p arguments, in double precision
double CallFunction(const Hlir& program,
                    const std::string& name,
                    const std::vector<double>& arguments);

/**
 * Joins parsers into one state machine (section 6.1 of the thesis).
 * @param program the program
 * @param deepest the parsers wanted; those that they depend on are included
 * @param diagnostics receives what prevents it
 * @return the states, the first one first; transitions lead only to later states
 */
std::vector<ParserState> MergeParsers(const Hlir& program,
                                      const std::vector<size_t>& deepest,
                                      Diagnostics& diagnostics);

/**
 * Runs the front end.
 * @param sources the files of one program, which share the global scope
 * @param diagnostics receives the errors; format them with the result's sources
 * @return the program, which is complete only if there is no error
 */
Hlir Analyse(std::vector<SourceFile> sources, Diagnostics& diagnostics);

} // namespace ns3::innet::nesoi

#endif // NESOI_HLIR_H
