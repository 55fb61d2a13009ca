// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_PASSES_H
#define NESOI_PASSES_H

#include "nesoi-hlir.h"

#include <string_view>

/// @file
/// The passes of the front end, a file each, and what they share. Analyse() has their order.

namespace ns3::innet::nesoi
{

constexpr unsigned MAX_FIELD_BITS = 2048;  ///< Of a bit string
constexpr size_t MAX_MEMBERS = 1024;       ///< Of a header, struct or class; cases of a transition
constexpr size_t MAX_PARSERS = 64;         ///< In a program
constexpr size_t MAX_STATES = 64;          ///< Of a parser
constexpr size_t MAX_FUNCTION_COST = 4096; ///< Operations of one call, callees included
constexpr size_t MAX_NEURONS = 16384;      ///< Of a network
constexpr size_t MAX_WEIGHTS = 1 << 22;    ///< Of a network

/// What the passes read and write.
struct Context
{
    Hlir& program;            ///< The result so far
    Diagnostics& diagnostics; ///< The errors so far
};

/// The parameters and variables in scope, innermost last.
using Scope = std::vector<Member>;

/// @return the source of the built-in declarations
std::string_view LibrarySource();

/**
 * Lists the program's declarations and those of the library that it needs, each after all that it
 * refers to. Reports names declared twice and cycles. A program's name hides the library's.
 */
std::vector<const syntax::Declaration*> OrderDeclarations(const syntax::Unit& unit,
                                                          const syntax::Unit& library,
                                                          Diagnostics& diagnostics);

/// Checks a typedef and enters it.
void Declare(Context& context, const syntax::Name& name, const syntax::Alias& alias);
/// Checks a header or a struct and enters it.
void Declare(Context& context, const syntax::Name& name, const syntax::Record& record);
/// Checks a class and enters it.
void Declare(Context& context, const syntax::Name& name, const syntax::Class& definition);
/// Checks and evaluates a constant and enters it.
void Declare(Context& context, const syntax::Name& name, const syntax::Constant& constant);
/// Checks a function and enters it.
void Declare(Context& context, const syntax::Name& name, const syntax::Function& function);
/// Checks a parser, sorts its states and enters it.
void Declare(Context& context, const syntax::Name& name, const syntax::Parser& parser);

/// Checks the model statements and carries them out, which gives the networks.
void BuildNetworks(Context& context, const std::vector<syntax::ModelStatement>& statements);

/// Checks the size of each network, and settles the parsers of each layer. Needs no earlier error.
void CheckNetworks(Context& context);

/// @return the type that @p type names
Type ResolveType(Context& context, const syntax::Type& type);

/// @return "name(type, type)"
std::string Signature(const std::string& name, const std::vector<Type>& types);

/// @return whether a value of type @p from may stand where @p to is wanted
bool Converts(const Type& from, const Type& to);

/// @return the type of a numeric or Boolean expression; adds its operations to @p cost
Type CheckExpression(Context& context,
                     const syntax::Expression& expression,
                     const Scope& scope,
                     size_t& cost);

/// Checks and evaluates an expression. @return its value as a @p wanted, or nothing on an error
std::optional<Constant> EvaluateConstant(Context& context,
                                         const syntax::Expression& expression,
                                         const Type& wanted);

/// @return the value of a checked expression that has no variables
double Evaluate(const Hlir& program, const syntax::Expression& expression);

/// @return the number of arguments of the built-in function @p name, or 0 if there is none
size_t IntrinsicArity(const std::string& name);

/// @return the field that @p path names below one of @p parameters, or nothing on an error
std::optional<FieldRef> ResolveField(Context& context,
                                     const syntax::Expression& path,
                                     const Scope& parameters);

/// @return the header that @p path names below one of @p parameters, or "" on an error
std::string ResolveHeader(Context& context,
                          const syntax::Expression& path,
                          const Scope& parameters);

} // namespace ns3::innet::nesoi

#endif // NESOI_PASSES_H
