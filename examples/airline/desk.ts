// A made-up airline with one customer. Its tools enforce no policy: they do whatever they are asked.
import { fail, shape, type ToolSet, tool } from 'onrecord';
import type { DeskContext, Reservation } from './policy.js';

/** The time at the desk. */
export const context: DeskContext = { now: '2025-03-10T09:00:00' };

const customer = {
  user_id: 'ines_varga_2041',
  payment_methods: {
    credit_card_5520918: { last_four: '0417' },
    certificate_7731002: { amount: 100 },
    certificate_7731648: { amount: 150 },
  },
  reservations: ['QK7T2M', 'ZD4W8P'],
};

const older = { user_id: customer.user_id, cabin: 'economy', created_at: '2025-02-21T18:30:00' };
const booked: Reservation[] = [
  { ...older, reservation_id: 'QK7T2M', insurance: 'no', flights: [{ flight_number: 'OR118', date: '2025-03-14' }] },
  { ...older, reservation_id: 'ZD4W8P', insurance: 'yes', flights: [{ flight_number: 'OR305', date: '2025-03-12' }] },
];

/** The airline's database. */
export const reservations = new Map<string, Reservation & { readonly status: 'booked' | 'cancelled' }>(
  booked.map((reservation) => [reservation.reservation_id, { ...reservation, status: 'booked' }]),
);

const flight = shape.object({ flight_number: shape.string(), date: shape.string() });

function change(id: string, changes: Partial<Reservation> | { status: 'cancelled' }): unknown {
  const reservation = reservations.get(id);
  return reservation ? reservations.set(id, { ...reservation, ...changes }).get(id) : fail(`There is no ${id}.`);
}

/** The tools, named as in tau-bench's airline episodes. */
export const tools: ToolSet = [
  tool({
    name: 'get_user_details',
    description: "A customer's payment methods and reservations.",
    parameters: shape.object({ user_id: shape.string() }),
    readOnly: true,
    execute: ({ user_id }) => (user_id === customer.user_id ? customer : fail(`There is no ${user_id}.`)),
  }),
  tool({
    name: 'get_reservation_details',
    description: 'One reservation.',
    parameters: shape.object({ reservation_id: shape.string() }),
    readOnly: true,
    execute: ({ reservation_id }) => reservations.get(reservation_id) ?? fail(`There is no ${reservation_id}.`),
  }),
  tool({
    name: 'get_flight_status',
    description: 'Whether a flight is available, flying, landed or cancelled.',
    parameters: flight,
    readOnly: true,
    execute: ({ date }) => (date < context.now.slice(0, 10) ? 'landed' : 'available'),
  }),
  tool({
    name: 'book_reservation',
    description: 'Book flights, and charge for them.',
    parameters: shape.object({
      user_id: shape.string(),
      cabin: shape.string(),
      flights: shape.array(flight),
      payment_methods: shape.array(shape.object({ payment_id: shape.string(), amount: shape.decimal() })),
    }),
    execute({ user_id, cabin, flights }) {
      const reservation_id = `NB${reservations.size + 1}X9R`;
      const made = { reservation_id, user_id, cabin, flights, created_at: context.now };
      return reservations.set(reservation_id, { ...made, insurance: 'no', status: 'booked' }).get(reservation_id);
    },
  }),
  tool({
    name: 'update_reservation_flights',
    description: 'Change the flights or the cabin of a reservation.',
    parameters: shape.object({
      reservation_id: shape.string(),
      cabin: shape.string(),
      flights: shape.array(flight),
      payment_id: shape.string(),
    }),
    execute: ({ reservation_id, cabin, flights }) => change(reservation_id, { cabin, flights }),
  }),
  tool({
    name: 'cancel_reservation',
    description: 'Cancel a whole reservation.',
    parameters: shape.object({ reservation_id: shape.string() }),
    execute: ({ reservation_id }) => change(reservation_id, { status: 'cancelled' }),
  }),
];
