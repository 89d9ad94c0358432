#include "fuzz/mutate.h"

#include <random>

namespace stripeline::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
using Dice = std::mt19937_64;

uint64_t NumberNear(uint64_t old, Dice& dice) {
  const uint64_t nudge = dice() % 3 - 1;
  switch (dice() % 5) {
    case 0:
      return old + nudge;
    case 1:
      return old << dice() % 16;
    case 2:
      return dice() % 16;
    case 3:
      return (uint64_t{1} << dice() % 64) + nudge;
    default:
      return (UINT64_MAX >> (dice() % 2 * 32 + dice() % 2)) - dice() % 2 * (dice() % 8192);
  }
}

void MutateBytes(std::string& bytes, Dice& dice) {
  constexpr std::string_view kDigits = "0123456789";
  const size_t at = dice() % (bytes.size() + 1);
  const size_t digit = bytes.find_first_of(kDigits, at);
  switch (dice() % 6) {
    case 0:
      bytes.erase(at, dice() % 2 == 0 ? 1 + dice() % 8 : bytes.find('\n', at) - at);
      break;
    case 1:
      bytes.insert(at, bytes.substr(dice() % (bytes.size() + 1), 32));
      break;
    case 2:
      bytes.replace(at, 1, 1, static_cast<char>(dice()));
      break;
    default:
      if (digit == std::string::npos) break;
      bytes.replace(digit, bytes.find_first_not_of(kDigits, digit) - digit,
                    std::to_string(NumberNear(bytes[digit] - '0', dice)));
  }
}

// One value of a message.
struct Slot {
  Message* message;
  const FieldDescriptor* field;
  int index;  // Negative unless the field is repeated.

  // Calls visit(Get, GetRepeated, Set, SetRepeated, Add) with Reflection's calls for a number.
  template <typename Visit>
  void AsNumber(Visit visit) const {
#define SL_NUMBER(TYPE, Type)                                                           \
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_##TYPE)                             \
  visit(&Reflection::Get##Type, &Reflection::GetRepeated##Type, &Reflection::Set##Type, \
        &Reflection::SetRepeated##Type, &Reflection::Add##Type)
    SL_NUMBER(INT32, Int32);
    SL_NUMBER(INT64, Int64);
    SL_NUMBER(UINT32, UInt32);
    SL_NUMBER(UINT64, UInt64);
    SL_NUMBER(BOOL, Bool);
    SL_NUMBER(ENUM, EnumValue);
#undef SL_NUMBER
  }

  const Reflection& calls() const { return *message->GetReflection(); }
  bool is_new() const { return index >= 0 && index == calls().FieldSize(*message, field); }
  bool is_text() const { return field->cpp_type() == FieldDescriptor::CPPTYPE_STRING; }
  bool is_message() const { return field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE; }

  // 0 for anything else.
  uint64_t Number() const {
    uint64_t number = 0;
    AsNumber([&](auto get, auto get_at, auto... /*others*/) {
      if (index < 0) number = (calls().*get)(*message, field);
      if (index >= 0 && !is_new()) number = (calls().*get_at)(*message, field, index);
    });
    return number;
  }

  void Set(uint64_t number) const {
    AsNumber([&](auto /*get*/, auto /*get_at*/, auto set, auto set_at, auto add) {
      if (index < 0) return (calls().*set)(message, field, number);
      if (is_new()) return (calls().*add)(message, field, number);
      (calls().*set_at)(message, field, index, number);
    });
  }

  std::string Text() const {
    if (!is_text() || is_new()) return "";
    return index < 0 ? calls().GetString(*message, field)
                     : calls().GetRepeatedString(*message, field, index);
  }

  void Set(const std::string& text) const {
    if (index < 0) return calls().SetString(message, field, text);
    if (is_new()) return calls().AddString(message, field, text);
    calls().SetRepeatedString(message, field, index, text);
  }

  Message& Inner() const {
    if (index < 0) return *calls().MutableMessage(message, field);
    return is_new() ? *calls().AddMessage(message, field)
                    : *calls().MutableRepeatedMessage(message, field, index);
  }

  void Remove() const {
    if (index < 0) return calls().ClearField(message, field);
    if (is_new()) return;
    calls().SwapElements(message, field, index, calls().FieldSize(*message, field) - 1);
    calls().RemoveLast(message, field);
  }
};

// Those that are absent too, and one past the end of each list.
void ListSlots(Message& message, std::vector<Slot>& slots) {
  const Reflection& calls = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const int last = field->is_repeated() ? calls.FieldSize(message, field) : -1;
    for (int index = std::min(last, 0); index <= last; ++index) {
      const Slot slot = slots.emplace_back(Slot{&message, field, index});
      if (slot.is_message() && (index < 0 ? calls.HasField(message, field) : index < last)) {
        ListSlots(slot.Inner(), slots);
      }
    }
  }
}

void MutateNumber(const Slot& slot, const std::vector<Slot>& slots, Dice& dice) {
  const uint64_t old = slot.Number();
  const uint64_t number = NumberNear(old, dice);
  if (old == 0 || dice() % 2 == 0) return slot.Set(number);
  // Lengths and ids must often agree across a message.
  for (const Slot& each : slots) {
    if (each.Number() == old) each.Set(number);
  }
}

void MutateField(Message& root, Dice& dice) {
  std::vector<Slot> slots;
  ListSlots(root, slots);
  const Slot slot = slots[dice() % slots.size()];
  if (dice() % 8 == 0) return slot.Remove();
  if (!slot.is_text() && !slot.is_message()) return MutateNumber(slot, slots, dice);

  std::erase_if(slots, [&](const Slot& each) { return each.field != slot.field; });
  const Slot sibling = slots[dice() % slots.size()];
  if (slot.is_text()) {
    std::string text = sibling.Text();
    if (dice() % 2 == 0) MutateBytes(text, dice);
    return slot.Set(text);
  }
  const std::string copied = sibling.Inner().SerializeAsString();
  slot.Inner().ParseFromString(copied);
}

}  // namespace

std::string Mutated(const Parser& parser, std::string body, uint32_t seed) {
  Dice dice(seed);
  if (parser.form != nullptr) {
    const std::unique_ptr<Message> message(parser.form->New());
    if (message->ParseFromString(body)) {
      MutateField(*message, dice);
      return message->SerializeAsString();
    }
  }
  MutateBytes(body, dice);
  return body;
}

}  // namespace stripeline::fuzz
