// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_LOWERER_H
#define INNET_SOURCE_LOWERER_H

/**
 * @file
 * From a syntax tree to a Program. One walk checks types, folds constants and inlines each call,
 * since each of the three needs the others. What no packet can reach is then walked for its types.
 */

#include "source-fold.h"
#include "source-items.h"
#include "source-jumps.h"

#include <deque>

namespace ns3::innet::pisa::source
{

constexpr uint64_t MAX_STEPS = 6'000'000; ///< of lowering, with calls inlined and loops unrolled
constexpr uint32_t MAX_STACK_SIZE = 512;  ///< elements

/// A call, with its arguments evaluated and of the types of its parameters.
struct Call
{
    const Node* node = nullptr; ///< what is called
    Scope* scope = nullptr;     ///< around `node`; once prepared, with its type parameters bound
    Object* object = nullptr;   ///< whose method it is, if any
    std::vector<TypeRef> typeArguments{}; ///< given or inferred
    TypeRef constructed = nullptr;        ///< the type whose constructor it is, if any
    Position at = 0;                      ///< for messages
    std::vector<TypeRef> types{};         ///< of the parameters
    std::vector<Item> args{};             ///< one a parameter
    std::vector<const Phrase*> phrases{}; ///< those as written; null where none was
    TypeRef result = nullptr;             ///< its type

    /// @return the parameters of what is called
    const std::vector<Node>& GetParameters() const;
    /// @return whether parameter @p index is `out` or `inout`
    bool Writes(size_t index) const;
    /// @return the argument for the parameter called @p name, or null if there is none
    const Item* Find(const std::string& name) const;
};

/// What an architecture gives meaning to. Each function refuses what it does not know.
class Model
{
  public:
    virtual ~Model() = default;
    /// Lowers the parsers and controls of the package instance @p main.
    virtual void Build(const Object& main) = 0;
    /// Gives an instance of an extern its place in the program.
    virtual void Instantiate(Object& object) = 0;
    /// @return the result of an extern's method, or of an extern function
    virtual Item Invoke(const Call& call) = 0;
    /// Gives @p table a property that P4 itself does not define.
    virtual void SetProperty(Id table, const Node& property, const Item& value) = 0;
};

/// Parameters of controls, by instance and position, that must have a place of their own.
using CopiedParameters = std::set<std::pair<std::string, size_t>>;

/// One run over a program. Its public functions also serve the Model.
class Lowerer
{
  public:
    /// What kind of code is being lowered.
    enum Place : uint8_t
    {
        OUTSIDE,
        IN_PARSER,
        IN_CONTROL,
        IN_ACTION,
        IN_METHOD ///< of an extern
    };

    /// Where the walk is.
    struct Context
    {
        Block* out = nullptr;          ///< takes the statements
        Scope* scope = nullptr;        ///< has the names
        Place place = OUTSIDE;         ///< of the outermost code
        Position at = 0;               ///< of the statement
        Object* owner = nullptr;       ///< the parser or control; in a method, its extern
        const Node* routine = nullptr; ///< the function or action whose body this is
        Item* result = nullptr;        ///< takes what a function returns
        Id table = NONE;               ///< whose action this is
        uint32_t depth = 0;            ///< of all nesting, also through calls
        bool inLoop = false;           ///< `break` has a meaning
        bool isBranch = false;         ///< it may not run
        bool isOperand = false;        ///< of `&&` or `||`
        bool isRepeated = false;       ///< it may run twice for one packet
        bool isSpecialized = false;    ///< values are known here that are not constants in P4
    };

    /// Goes a level deeper, and restores the context when it ends.
    class Nested
    {
      public:
        /// @param out if not null, takes the statements meanwhile
        Nested(Lowerer& lowerer, Position at, Block* out = nullptr);
        ~Nested();

      private:
        Lowerer& m_lowerer; ///< whose context
        Context m_saved;    ///< as it was
    };

    /**
     * @param copied what GetParametersToCopy() has said in earlier runs
     * @param steps counts towards MAX_STEPS
     */
    Lowerer(const SourceText& source,
            Program& program,
            const CopiedParameters& copied,
            uint64_t& steps);

    // source-lowerer.cc
    /// Lowers all @p declarations. With no @p model, it only checks them.
    void Run(const std::vector<Node>& declarations, Model* model);
    /**
     * A control's tables see its parameters by reference. That fails where a second application
     * gives it other arguments, and the program must then be lowered again.
     * @return the parameters of which that is so
     */
    const CopiedParameters& GetParametersToCopy() const;
    Program& GetProgram();                       ///< @return what is being made
    Context& GetContext();                       ///< @return where the walk is
    const std::set<Id>& GetLocalHeaders() const; ///< @return those that hold only variables
    [[noreturn]] void Fail(Position at, const std::string& message) const;   ///< A mistake.
    [[noreturn]] void Refuse(Position at, const std::string& feature) const; ///< Unsupported.
    SourceLocation Locate(Position at) const;                                ///< @return its line
    /// Counts @p steps of work, and fails beyond MAX_STEPS.
    void Spend(uint64_t steps);
    /// @return a statement that has been appended to the current block
    Statement& Emit(StatementKind kind, Id id = 0, std::vector<Expr> args = {});
    /// Appends `target = value`.
    void EmitAssign(Expr target, Expr value);
    /// @return @p name, with a number after it if a thing of that @p kind has it already
    std::string MakeUnique(const std::string& kind, const std::string& name);
    /// @return the annotations of @p node
    Annotations ReadAnnotations(const Node& node);
    /// @return the name that the control plane knows @p node by, which is declared in @p scope
    std::string NameOf(const Node& node, Scope* scope);

    // source-types.cc
    /// @return the one type of a @p kind that has no parameters
    TypeRef Basic(P4Type::Kind kind);
    /// @return bit<W> or int<W>
    TypeRef Bits(const Type& bits);
    /// @return the bits of a value of @p type, a varbit counted as none or at its @p largest
    uint64_t SizeOf(TypeRef type, Position at, bool largest = false);

    // source-storage.cc
    /// @return new places for a parameter of the architecture, whose scalars are a header @p name
    Item AllocateParameter(TypeRef type, const std::string& name, bool isHeaders);
    /// @return the places of the program's @p header as a value of @p type
    Item Adopt(TypeRef type, const std::string& header, Position at);
    /// @return new places for a variable
    Item AllocateLocal(TypeRef type, const std::string& name = "tmp");
    /// @return the scalars that have the annotation `@field_list(index)`
    std::vector<Expr> GetFieldList(uint64_t index) const;
    /// Fails unless @p header is whole bytes, or may be padded to them.
    void RequireWholeBytes(const Item& header, Position at);
    /// @return a value of @p type whose scalars, in order, come from @p next
    Item Assemble(TypeRef type, const std::function<Expr(const Type&)>& next);
    /// @return the value in @p item, with any choice made
    Item Read(const Item& item);
    /// Assigns @p value, of the same type, to the place @p target.
    void Store(const Item& target, const Item& value);
    /// Runs @p write on @p target, or under a condition on each place that it may be.
    void ForEachChoice(const Item& target, const std::function<void(const Item&)>& write);

    // source-expressions.cc
    /// @return what @p phrase stands for; its side effects have been emitted
    Item Evaluate(const Phrase& phrase);
    /// @return the constant @p item, which must lie from 0 to @p most
    uint64_t CountOf(const Item& item, Position at, uint64_t most = UINT32_MAX);
    /// @return the name of the constant enumerator @p item
    std::string EnumeratorOf(const Item& item, Position at);
    /// @return the scalar @p item, unsigned and of at most 64 bits
    Expr IndexOf(const Item& item, Position at);
    /// @return @p phrase as p4c names a key
    std::string Describe(const Phrase& phrase);

    // source-calls.cc
    /**
     * Lowers the abstract method @p name of @p object.
     * @param args takes the places of its parameters
     */
    Block LowerMethod(Object& object, const std::string& name, std::vector<Item>& args);

    // source-blocks.cc
    /// @return the body of a control of the package, run on @p args
    Block LowerControl(Object& control, const std::vector<Item>& args);
    /// Appends the states of a parser of the package. @return the first
    Id LowerParser(Object& parser, const std::vector<Item>& args);
    /// @return the parser state that is being lowered
    Id GetState() const;

    // source-packets.cc
    /// @return the headers that have been emitted since it was last called
    std::vector<Id> TakeEmitted();
    /// @return a value of @p type from the bits ahead in the packet
    Item LookAhead(TypeRef type, Position at);
    /// Moves the parser on by @p bits. @return what @p ahead was before that
    Item Consume(const Call& call, const Item& ahead, uint32_t bits);

  private:
    /// A value with a mask, or a range, or anything.
    struct KeySet
    {
        Match::Form form = Match::ANY;
        Expr first;
        Expr second;
    };

    // source-lowerer.cc
    Scope* NewScope(Scope* outer);
    void Bind(const std::string& name, Item item, Position at, Position from = 0);
    std::vector<Item> LookUp(const Phrase& name);
    void Declare(const Node& node);
    void DeclareVariable(const Node& node);
    void DeclareRoutine(const Node& node);
    void CheckLater(const Node* unlessVisited, std::function<void()> check);
    void RunChecks();
    void Append(Block block);
    void EndJumps(Block& block, Jump jump);
    void RequireUniqueNames(const std::vector<Node>& nodes) const;

    // source-types.cc
    TypeRef Keep(P4Type type, Position at);
    TypeRef Resolve(const Phrase& phrase);
    TypeRef ResolveBase(const Phrase& phrase);
    TypeRef ResolveStack(const Phrase& phrase);
    std::vector<TypeRef> ResolveArguments(const Phrase& phrase);
    TypeRef MakeDeclaredType(const Node& node, Scope* scope, const std::vector<TypeRef>& arguments);
    TypeRef MakeEnum(const Node& node);
    void DeclareType(const Node& node);
    void CheckSignature(const Node& node, Scope* scope);
    void CheckField(const P4Type& whole, Position at) const;
    Scope* BindTypes(const Node& node, Scope* outer, const std::vector<TypeRef>& arguments);

    // source-conversions.cc
    Item Convert(const Item& item, TypeRef type, Position at);
    Item ConvertList(const Item& list, TypeRef type, Position at);
    Item CastTo(const Item& item, TypeRef type, Position at);
    Item Underlying(Item item);
    Item MakeDefault(TypeRef type, Position at);
    void Balance(Item& a, Item& b, Position at);

    // source-storage.cc
    struct Home;
    Item Allocate(TypeRef type, Home& home, const std::string& name, const Annotations& notes);
    Item AllocateHeaders(TypeRef type, const std::string& name);
    Item AllocateHeader(TypeRef type, const std::string& name);
    Item AllocateScalar(TypeRef type,
                        Home& home,
                        const std::string& name,
                        const Annotations& notes);
    Item Mix(const Expr& condition, const Item& a, const Item& b);
    Item Snapshot(const Item& item);
    void Copy(const Item& target, const Item& value);
    void CopyHeader(const Item& target, const Item& value);
    void Invalidate(const Item& target);
    Footprint FootprintOf(const Item& item);

    // source-expressions.cc
    Item LookUpMatchKind(const Phrase& name);
    Item EvaluateValue(const Phrase& phrase);
    Expr EvaluateCondition(const Phrase& phrase);
    uint64_t EvaluateCount(const Phrase& phrase, uint64_t most = UINT32_MAX);
    std::vector<Item> EvaluateAll(const std::vector<const Phrase*>& phrases,
                                  const std::vector<bool>& isPlace = {});
    Item EvaluateNumber(const Phrase& phrase);
    Item EvaluateList(const Phrase& phrase);
    Item EvaluateIndex(const Phrase& phrase);
    Item EvaluateSlice(const Phrase& phrase);
    Item MemberOf(const Item& whole, const Phrase& phrase);
    Item MemberOfType(TypeRef type, const Phrase& phrase);
    Item MemberOfStack(const Item& stack, const Phrase& phrase);
    Item MapChoice(const Item& choice, const std::function<Item(const Item&)>& map);
    Item MakeInteger(uint64_t number);
    Item RequireValue(const Item& item, Position at);

    // source-operators.cc
    Item EvaluateUnary(const Phrase& phrase);
    Item EvaluateBinary(const Phrase& phrase);
    Item EvaluateLogical(const Phrase& phrase);
    Item EvaluateConditional(const Phrase& phrase);
    Item Operate(const std::string& symbol, Item a, Item b, Position at);
    Item OperateOnIntegers(Op op, const Item& a, const Item& b, Position at);
    Item Shift(Op op, const Item& a, const Item& b, Position at);
    Expr Equals(const Item& a, const Item& b, Position at);

    // source-arguments.cc
    Call Prepare(const Phrase& phrase, const std::vector<Call>& overloads);
    std::string MatchArguments(const Phrase& phrase, Call& call, bool takesData = false) const;
    void EvaluateArguments(Call& call);
    void InferTypes(Call& call);
    void ConvertArguments(Call& call);
    std::vector<bool> FindAliases(const Call& call);
    std::vector<Item> CopyIn(const Call& call, const std::vector<bool>& copies);
    Block CopyOut(const Call& call,
                  const std::vector<bool>& copies,
                  const std::vector<Item>& bound);
    void BindParameters(const Call& call, const std::vector<Item>& bound);

    // source-calls.cc
    Item EvaluateCall(const Phrase& phrase);
    Item CallMethod(const Phrase& phrase, const Phrase& callee);
    Item CallBuiltIn(const Item& whole, const Phrase& phrase, const Phrase& callee);
    Item CallExtern(const Call& call);
    Item Inline(const Call& call);
    Block LowerBody(const Call& call, const std::vector<Item>& bound, Item& result);
    void LeaveBody(Block body, Block copyOut);
    void CallAction(const Call& call);
    Id MakeAction(const Call& call, Action action, bool isShared);
    Call MakeTrialCall(const Node& node, Scope* scope);

    // source-blocks.cc
    Item MakeObject(TypeRef type, const std::string& name, Position at, const Node* declaration);
    Item Construct(const Phrase& phrase, TypeRef type, const Node* declaration);
    void DeclareInstance(const Node& node);
    void CheckMethods(Object& object);
    void ApplyBlock(const Call& call);
    void ApplyControl(const Call& call);
    void EnterBlock(const Call& call, const std::vector<Item>& bound);
    void ReenterControl(const Call& call, const std::vector<Item>& bound);
    void ApplyMain(Object& object, const std::vector<Item>& args);
    void CheckBlockType(TypeRef type);

    // source-states.cc
    Id NewState(const std::string& name, Position at);
    void EndState(std::vector<Expr> keys, std::vector<Transition> transitions);
    void GoTo(Id state);
    void ApplyParser(const Call& call);
    void LowerSelect(const Node& state, const std::map<std::string, Id>& states);
    std::vector<Transition> LowerCase(const Node& row, const std::vector<Item>& keys, Id next);
    void BranchByStates(const Node& node, const Expr& condition);
    void DeclareValueSet(const Node& node);
    KeySet EvaluateKeySet(const Phrase& phrase, TypeRef type);
    std::vector<KeySet> EvaluateKeySets(const Phrase& phrase, const std::vector<TypeRef>& types);

    // source-packets.cc
    std::optional<Item> CallCore(const Call& call);
    void Extract(const Call& call);
    void EmitHeaders(const Item& item, Position at);

    // source-statements.cc
    void LowerStatements(const std::vector<Node>& nodes);
    void LowerStatement(const Node& node);
    void LowerBlock(const Node& node);
    Block LowerBranch(const Node& node);
    void LowerAssignment(const Node& node);
    void LowerIf(const Node& node, const Phrase& condition);
    void LowerSwitch(const Node& node);
    void SwitchOnAction(const Node& node, const Object& table);
    void LowerJump(const Node& node);
    void RequireWritable(const Item& item, const Phrase& phrase);

    // source-loops.cc
    void LowerLoop(const Node& node);
    void LowerLoopOver(const Node& node);
    void LowerIteration(const Node& node, size_t count);
    void StepCounter(const Node& step, std::map<std::string, Item>& counters);

    // source-tables.cc
    void DeclareTable(const Node& node);
    Item ApplyTable(Object& table, Position at);
    Item TestHit(const Item& applied, const Phrase& phrase);
    void LowerTable(Object& object);
    std::vector<TypeRef> LowerKeys(Object& object, const Node& property);
    void LowerProperty(Object& object, const Node& property);
    void ReadSize(Object& object);
    Call FindActionCall(const Phrase& phrase);
    void AddAction(Object& object, const Phrase& phrase, const Node* row);
    size_t FindAction(const Object& table, const Phrase& name);
    Id ReadActionCall(Object& object, const Phrase& phrase, std::vector<Value>& args);
    void LowerDefault(Object& object, const Node* property);

    // source-entries.cc
    void LowerEntries(Object& object, const Node& property, const std::vector<TypeRef>& types);
    Match MakeMatch(const KeySet& set, const Key& key, Position at) const;
    std::vector<int64_t> ReadPriorities(const Node& table, const Node& property);

    const SourceText& m_source;       ///< for messages
    Program& m_program;               ///< what is being made
    const CopiedParameters& m_copied; ///< see the constructor
    uint64_t& m_steps;                ///< likewise
    CopiedParameters m_mustCopy;      ///< see GetParametersToCopy()
    Model* m_model = nullptr;         ///< null while code is only checked
    Context m_context;                ///< where the walk is
    std::deque<P4Type> m_types;       ///< all that were made
    std::deque<Scope> m_scopes;       ///< likewise; the first is the outermost
    std::deque<Object> m_objects;     ///< likewise
    std::map<std::pair<int, uint64_t>, TypeRef> m_basicTypes; ///< by kind, and width and sign
    std::set<std::string> m_errors;                           ///< that have been declared
    std::map<std::string, uint32_t> m_taken;    ///< names with their kind, and how often
    std::set<const Node*> m_visited;            ///< bodies that have been walked
    std::deque<std::function<void()>> m_checks; ///< of what may never be walked
    std::map<std::pair<const Node*, const Scope*>, Id> m_actions; ///< those with no bound arguments
    std::map<std::pair<std::string, TypeRef>, Item> m_shared; ///< places that both pipelines use
    std::map<uint64_t, std::vector<Expr>> m_fieldLists;       ///< see GetFieldList()
    std::set<Id> m_localHeaders;                              ///< see GetLocalHeaders()
    std::set<Id> m_ragged;                                    ///< headers that had to be padded
    std::vector<Id> m_emitted;                                ///< see TakeEmitted()
    Id m_hitFlag = NONE;                                      ///< the field of the last `.hit`
    std::optional<uint32_t> m_advance;  ///< what Consume() has left for its assignment to do
    const Phrase* m_assigned = nullptr; ///< the value of the assignment that is being lowered
    Id m_state = NONE;                  ///< see GetState()
    Block m_stateBody;                  ///< its statements so far
};

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_LOWERER_H
