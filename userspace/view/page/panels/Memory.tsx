// SPDX-License-Identifier: MIT
// A mapping as a typed table, and who wrote the chosen cell.
import type { EventNode, Mapping } from "../data/answers";
import { PAGE, type Parameters, usePage, useQuery } from "../data/client";
import { adjust, usePlace } from "../data/place";
import { Answer, MissingRow, Notice } from "../widgets/Answer";
import { Field, Select, When } from "../widgets/controls";
import { clamp, classes, exact, hex, range, size } from "../widgets/format";
import { EventLink, Export, Link, toMemory, toShader } from "../widgets/links";
import { List } from "../widgets/List";
import { Facts } from "../widgets/Table";

const TYPES = "x32 u32 i32 f32 x16 u16 i16 f16 x8 u8 i8 x64 u64 i64 f64".split(" ");
const COLUMNS = 4;

/** Where the cells are. GPU addresses fit a JavaScript number. */
interface Grid {
  first: number;
  cell_B: number;
  stride_B: number;
  columns: number;
}

const holds = (mapping: Mapping, address: number) =>
  address >= Number(mapping.address) && address < Number(mapping.address) + mapping.size;

function Row(props: { parameters: Parameters; grid: Grid; index: number; cell: number }) {
  const { parameters, grid, index, cell } = props;
  const address = hex(grid.first + (index - (index % PAGE)) * grid.stride_B);
  const { data, error } = useQuery("memory", { ...parameters, address, rows: PAGE });
  const row = data?.rows[index % PAGE];

  if (!row) return <MissingRow error={error} />;
  return (
    <div className="row">
      <span className="address quiet">{row.address}</span>
      {row.values.map((value, column) => {
        const at = Number(row.address) + column * grid.cell_B;
        return (
          <span
            key={column}
            className={classes({
              cell: true,
              written: row.gpu_written[column],
              current: at === cell,
              zero: Number(value) === 0,
            })}
            onClick={() => adjust({ cell: hex(at) })}
          >
            {exact(value)}
          </span>
        );
      })}
    </div>
  );
}

function Cells({ parameters, mapping }: { parameters: Parameters; mapping: Mapping }) {
  const place = usePlace();
  const type = place.type ?? "x32";
  const address = Number(place.address);
  const cell = Number(place.cell ?? address);
  const cell_B = Number(type.slice(1)) / 8;
  const columns = Number(place.columns ?? COLUMNS);
  const stride_B = Number(place.stride) || columns * cell_B;
  // The address that was asked for starts a row, and the rest of its mapping lies around it.
  const start = Number(mapping.address);
  const grid = { first: start + ((address - start) % stride_B), cell_B, stride_B, columns };
  const total = Math.ceil((start + mapping.size - grid.first) / stride_B);
  const current = Math.floor((cell - grid.first) / stride_B);
  const move = (by_B: number) =>
    adjust({ cell: hex(clamp(cell + by_B, grid.first, start + mapping.size - cell_B)) });

  return (
    <List
      key={[place.address, stride_B].join()}
      className={`cells mono wide ${type.startsWith("f") ? "float" : ""} bytes${cell_B}`}
      aria-label="Memory"
      total={total}
      current={current}
      choose={(row) => move((row - current) * stride_B)}
      keys={{ ArrowLeft: () => move(-cell_B), ArrowRight: () => move(cell_B) }}
      head={
        <>
          <span className="address">address</span>
          {range(0, columns).map((column) => (
            <span key={column} className="cell">
              +{column * cell_B}
            </span>
          ))}
        </>
      }
      row={(index) => <Row key={index} {...{ parameters, grid, index, cell }} />}
    />
  );
}

function Writer({ event, address }: { event: string; address: string }) {
  const writer = useQuery("writer", { event, address, when: usePlace().when });

  return (
    <>
      <h3>Who last wrote {address}</h3>
      <Answer to={writer}>
        {({ by, event, thread, pc, instruction, unit }) => (
          <Facts
            className="writer"
            facts={{
              by: {
                gpu: `the GPU${unit ? `'s ${unit} unit` : ""}`,
                cpu: "the CPU",
                nobody: "nobody known: it has been zero since its buffer was made",
              }[by],
              [by === "cpu" ? "before" : "in"]: event && (
                <>
                  event <EventLink event={event} />
                </>
              ),
              thread: thread && (
                <Link to={toShader(thread, { event, touch: address })}>debug {thread}</Link>
              ),
              at: pc && <span className="mono">{pc}</span>,
              with: instruction && <span className="mono">{instruction}</span>,
            }}
          />
        )}
      </Answer>
    </>
  );
}

function MappingRow({ event, index }: { event: string; index: number }) {
  const { data, error } = usePage("mappings", { event }, index);
  const mapping = data?.mappings[index % PAGE];
  const address = Number(usePlace().address);

  if (!mapping) return <MissingRow error={error} />;
  return (
    <Link
      className={classes({ row: true, current: holds(mapping, address) })}
      to={toMemory(mapping.address)}
    >
      <span className="address">{mapping.address}</span>
      <span className="number">{size(mapping.size)}</span>
      <span className="quiet">
        {mapping.access.padEnd(2)} buffer {mapping.buffer}
      </span>
    </Link>
  );
}

export function Memory({ node: { id: event } }: { node: EventNode }) {
  const { address, cell = address, type, columns, stride, when } = usePlace();
  const parameters = { event, type, columns, stride, when };
  const first = useQuery("memory", address ? { ...parameters, address, rows: 1 } : null);
  const mappings = usePage("mappings", { event }, 0);
  const mapping = first.data?.mapping;

  return (
    <>
      <div className="toolbar">
        <Field name="address" chars={14} placeholder="0x…" also={{ cell: undefined }} />
        <Select name="type" options={TYPES} also={{ cell: undefined }} />
        <Field name="columns" chars={2} placeholder={String(COLUMNS)} />
        <Field name="stride" chars={6} placeholder="packed" />
        <When />
        <span className="quiet">
          <span className="written">purple</span> is what the GPU changed
        </span>
        {mapping && (
          <span className="push">
            <Export name="memory" parameters={{ ...parameters, address }} />
            <Export
              name="memory"
              parameters={{ event, when, address: mapping.address, size: mapping.size }}
              formats={["bin"]}
            />
          </span>
        )}
      </div>
      <div className="columns">
        {address ? (
          <Answer to={first}>
            {(data) => <Cells parameters={parameters} mapping={data.mapping} />}
          </Answer>
        ) : (
          <Notice>Type an address, choose a mapping, or follow a pointer from another tab.</Notice>
        )}
        <aside className="stack">
          {mapping && cell && <Writer event={event} address={cell} />}
          <h3>Mappings</h3>
          <Answer to={mappings}>
            {({ total }) => (
              <List
                className="mappings mono"
                aria-label="Mappings"
                total={total}
                row={(index) => <MappingRow key={index} event={event} index={index} />}
              />
            )}
          </Answer>
        </aside>
      </div>
    </>
  );
}
