// SPDX-License-Identifier: MIT
import type { Value } from "../data/answers";

export const hex = (value: number, digits = 1) => `0x${value.toString(16).padStart(digits, "0")}`;
export const count = (value: number) => value.toLocaleString("en");
export const plural = (value: number, one: string, many = `${one}s`) =>
  `${count(value)} ${value === 1 ? one : many}`;
export const baseName = (path: string) => path.replace(/.*\//, "");
export const words = (name: string) => name.replaceAll("_", " ");
export const range = (from: number, end: number) =>
  Array.from({ length: Math.max(end - from, 0) }, (_, index) => from + index);
export const clamp = (value: number, least: number, most: number) =>
  Math.max(least, Math.min(value, most));
export const hasBit = (mask: number, bit: number) => ((mask >>> bit) & 1) === 1;

/** Joins the names of the classes that apply. */
export const classes = (names: Record<string, unknown>) =>
  Object.keys(names)
    .filter((name) => names[name])
    .join(" ");

/** The shortest text that is the same 32-bit float. Integers keep every digit. */
export function exact(value: Value) {
  if (typeof value === "string" || Number.isSafeInteger(value)) return String(value);
  const shortest = range(1, 10)
    .map((digits) => Number(value.toPrecision(digits)))
    .find((rounded) => Math.fround(rounded) === Math.fround(value));
  return String(shortest ?? value);
}

/** For a narrow column. */
export const brief = (value: Value) =>
  typeof value === "string" || Number.isSafeInteger(value)
    ? String(value)
    : String(Number(value.toPrecision(4)));

export function duration(time_ns: number) {
  if (time_ns >= 1e9) return `${(time_ns / 1e9).toFixed(2)} s`;
  if (time_ns < 1e3) return `${time_ns} ns`;
  return time_ns >= 1e6 ? `${(time_ns / 1e6).toFixed(2)} ms` : `${(time_ns / 1e3).toFixed(1)} µs`;
}

export function size(size_B: number) {
  if (size_B && size_B % 2 ** 20 === 0) return `${count(size_B / 2 ** 20)} MiB`;
  return size_B && size_B % 1024 === 0 ? `${count(size_B / 1024)} KiB` : `${count(size_B)} B`;
}

function float(value: number) {
  if (Object.is(value, -0)) return "-0";
  if (Number.isFinite(value)) return Math.abs(value) < 1e9 ? exact(value) : value.toExponential(7);
  return Number.isNaN(value) ? "nan" : value < 0 ? "-inf" : "inf";
}

export function half(bits: number) {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const finite = exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
  const magnitude = exponent < 31 ? finite : fraction ? NaN : Infinity;
  return float(Number(magnitude.toPrecision(5)) * (bits & 0x8000 ? -1 : 1));
}

/** The ways to write a register. The low half comes first. */
export const REGISTER_FORMATS: Record<string, (bits: number) => string> = {
  x32: (bits) => bits.toString(16).padStart(8, "0"),
  u32: String,
  i32: (bits) => String(bits | 0),
  f32: (bits) => float(new DataView(new Uint32Array([bits]).buffer).getFloat32(0, true)),
  u16: (bits) => `${bits & 0xffff} | ${bits >>> 16}`,
  f16: (bits) => `${half(bits & 0xffff)} | ${half(bits >>> 16)}`,
};
