// A duel: playing it, and its chances and best mixes at any hit points.

import { sheet } from "./data.js";
import { button, el, fill, percent, section } from "./dom.js";
import { message } from "./form.js";
import * as server from "./server.js";
import { questionOf, remember, same, state } from "./store.js";

const MOST_EVENTS = 8;
const MOST_IDLE_MOVES = 6; // With more moves, only those that are played are listed.
const ENDINGS = ["won", "drawn", "lost"];
const FIGHTERS = ["Row fighter", "Column fighter"];

let explored = {}; // The hit points on the sliders, which stay while the moves are edited.

/** `answer` is null while the move table has a fault, which can then be mended here. */
export function fightScreen(answer, look) {
  const question = questionOf(state.work);
  return [
    answer &&
      el(
        "div.pair",
        {},
        section("Play it", arena(question, answer.hp)),
        section("Best play at any hit points", explorer(question, answer.hp)),
      ),
    look.isWhole && section("The moves", sheet(look)),
  ];
}

function arena(question, full) {
  const box = el("div", { id: "arena" });
  let isWaiting = false;
  const play = async (move) => {
    if (isWaiting) return;
    isWaiting = true;
    const last = same(state.fight?.question, question) ? state.fight : { tally: [0, 0, 0] };
    const [seed] = crypto.getRandomValues(new Uint32Array(1));
    const exchange = move === undefined ? {} : { position: last.position, move, seed };
    const reply = await server.ask("play", { task: "play", ...question, ...exchange });
    isWaiting = false;
    if (reply.error) fill(box, el("p.mark", {}, message(reply.error.message)));
    if (!reply.value) return;
    const { ending, events } = reply.value;
    const earlier = move === undefined ? [] : last.events;
    remember({
      fight: {
        ...reply.value,
        question,
        events: [...events.toReversed(), ...earlier].slice(0, MOST_EVENTS),
        tally: last.tally.map((count, k) => count + Number(k === ending)),
      },
    });
    draw();
  };
  const draw = () => {
    const hadFocus = box.contains(document.activeElement);
    fill(box, arenaContent(state.fight, full, play));
    if (hadFocus && !box.contains(document.activeElement)) box.querySelector("button").focus();
  };
  if (same(state.fight?.question, question)) draw();
  else play();
  return box;
}

function arenaContent(fight, full, play) {
  const { position, moves, ending, tally } = fight;
  const moveButton = ({ place, name, best_rate }) =>
    button(
      [el("strong", {}, name), el("span.help", {}, `best: ${percent(best_rate)}`)],
      () => play(place),
      { id: `move-${place}` },
    );
  const score = fight.rounds > 1 ? ` Rounds: ${position.score.join(" to ")}.` : "";
  const where = fight.place ? ` You are ${fight.place}.` : "";
  return [
    ["You", "Opponent"].map((name, side) => lifeBar(name, position.hp[side], full[side], side)),
    ending === null
      ? [
          el(
            "p",
            {},
            `You face ${fight.opponent}. With best play you win ${percent(fight.chance)} ` +
              `from here.${score}${where}`,
          ),
          el("div.moves", {}, moves.map(moveButton)),
        ]
      : el(
          "p",
          {},
          button("Fight again", () => play(), { id: "again", className: "primary" }),
        ),
    el(
      "ol.events",
      { ariaLive: "polite" },
      fight.events.map((event) => el("li", {}, event)),
    ),
    el(
      "p.help",
      { id: "tally" },
      `Fights: ${ENDINGS.map((x, k) => `${tally[k]} ${x}`).join(", ")}.`,
    ),
  ];
}

function meter(share, tone) {
  return el("span.meter", {}, el(`span.${tone}`, { style: { width: `${100 * share}%` } }));
}

function lifeBar(name, left, full, side) {
  return el(
    "div.gauge.life",
    { role: "meter", ariaLabel: name, ariaValueNow: left, ariaValueMax: full },
    el("span", {}, name),
    meter(left / full, side ? "weak" : "strong"),
    el("span.number", {}, `${left} / ${full}`),
  );
}

function explorer(question, full) {
  const found = el("div", { id: "state" });
  if (!same(explored.full, full)) explored = { full, hp: [...full] };
  const { hp } = explored;
  const show = async () => {
    const reply = await server.ask("state", { task: "state", ...question, hp });
    if (reply.error) fill(found, el("p.mark", {}, message(reply.error.message)));
    if (!reply.value) return;
    const [win, draw, loss] = reply.value.chances.map(percent);
    fill(
      found,
      el("p", { id: "chances" }, `The row fighter wins ${win}, draws ${draw} and loses ${loss}.`),
      reply.value.mixes.map((mix, side) => [
        el("h3", {}, FIGHTERS[side]),
        mix
          .filter(([, rate]) => rate > 0 || mix.length <= MOST_IDLE_MOVES)
          .map(([move, rate]) =>
            el(
              "div.gauge",
              {},
              el("span", {}, move),
              meter(rate, side ? "weak" : "strong"),
              el("span.number", {}, percent(rate)),
            ),
          ),
      ]),
    );
  };
  const sliders = FIGHTERS.map((name, side) => {
    const shown = el("span.number", {}, hp[side]);
    const oninput = ({ target }) => {
      shown.textContent = hp[side] = target.valueAsNumber;
      show();
    };
    const range = { type: "range", id: `hp-${side}`, min: 1, max: full[side], value: hp[side] };
    return el("label.gauge", {}, el("span", {}, name), el("input", { ...range, oninput }), shown);
  });
  show();
  return [sliders, found];
}
