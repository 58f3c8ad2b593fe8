#include "core/simulation/history.hpp"

namespace order_proxy::simulation {

Row* Dossier::existing_row(const Owner& owner) {
  const auto found =
      std::ranges::find_if(rows, [&](const Row& row) { return row.exists && row.belongs_to(owner); });
  return found == rows.end() ? nullptr : &*found;
}

bool Dossier::has_lost(const Owner& owner) const {
  return std::ranges::any_of(rows, [&](const Row& row) { return row.has_vanished && row.belongs_to(owner); });
}

bool Dossier::is_echo(const Owner& owner, const std::string& id) const {
  return std::ranges::any_of(rows,
                             [&](const Row& row) { return row.id == id && row.echoed_to.contains(owner); });
}

bool Dossier::cancel_was_asked(const Row& row) const {
  return std::ranges::any_of(asks, [&](const Ask* ask) {
    return ask->request->kind == Request::Kind::cancel && row.belongs_to(ask->owner) &&
           ask->ended >= row.post->intent.written;
  });
}

Dossier& History::dossier(const Reference& reference) {
  return dossiers.at(std::stoul(reference.text.substr(reference.text.find('-') + 1)) +
                     (is_dotted(reference) ? 1 : 0));
}

Reference reference_of(int number, int spelling) {
  const std::string digits = number % 4 == 3 ? std::to_string(number - 1) + ".1" : std::to_string(number);
  const std::array spellings{"po-" + digits, "PO-" + digits, " po-" + digits + " ", "PÖ-" + digits};
  return {spellings.at(spelling)};
}

}  // namespace order_proxy::simulation
