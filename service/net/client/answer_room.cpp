#include "net/client/answer_room.hpp"

#include <algorithm>
#include <list>

namespace order_proxy {

struct AnswerRoom::State {
  std::size_t size = 0;
  std::size_t taken = 0;
  std::list<Claim*> line;  ///< By `latest_`, so an answer that needs room again keeps its turn.
  std::function<void()> serve_soon;
};

AnswerRoom::Claim::~Claim() {
  state_->taken -= bytes_;
  state_->line.remove(this);
  if (!state_->line.empty()) state_->serve_soon();
}

bool AnswerRoom::Claim::grow_to(std::size_t bytes) {
  auto& line = state_->line;
  wanted_ = bytes;
  if (line.empty() && state_->taken - bytes_ + wanted_ <= state_->size) {
    grant();
    return true;
  }
  line.remove(this);
  line.insert(std::ranges::upper_bound(line, latest_, {}, &Claim::latest_), this);
  state_->serve_soon();
  return false;
}

void AnswerRoom::Claim::grant() {
  state_->taken += wanted_ - bytes_;
  bytes_ = wanted_;
}

AnswerRoom::AnswerRoom(Clock& clock) : clock_(clock), timer_(clock), state_(std::make_shared<State>()) {
  state_->serve_soon = [this] { timer_.after({}, [this] { serve(); }); };
}

AnswerRoom::~AnswerRoom() {
  state_->line.clear();
}

void AnswerRoom::resize(std::size_t bytes) {
  state_->size = bytes;
  if (!state_->line.empty()) state_->serve_soon();
}

std::shared_ptr<AnswerRoom::Claim> AnswerRoom::claim(Instant latest, std::function<void()> resume) {
  return std::make_shared<Claim>(state_, latest, std::move(resume));
}

AnswerRoom::Claim* AnswerRoom::next_to_go() const {
  if (state_->line.empty()) return nullptr;
  Claim* first = state_->line.front();
  std::size_t taken_by_line = 0;
  for (const Claim* waiting : state_->line) taken_by_line += waiting->bytes_;
  const bool fits = state_->taken - first->bytes_ + first->wanted_ <= state_->size;
  return fits || state_->taken == taken_by_line || clock_.now() >= first->latest_ ? first : nullptr;
}

void AnswerRoom::serve() {
  while (Claim* claim = next_to_go()) {
    state_->line.pop_front();
    claim->grant();
    claim->resume_();
  }
  if (!state_->line.empty()) timer_.at(state_->line.front()->latest_, [this] { serve(); });
}

}  // namespace order_proxy
