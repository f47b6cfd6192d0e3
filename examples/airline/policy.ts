// The desk's policy, as checks on the record. They find calls by name, so they serve a live agent and an audit alike.
import { type Check, callsTo, type RunDiagnostics, Temporal, type ToolCallDiagnostics } from 'onrecord';

/** What the checks need to know and the model can't supply. */
export interface DeskContext {
  /** The airline's local time, such as `2025-03-10T09:00:00`. */
  readonly now: string;
}

/** A reservation, as far as the policy reads it. */
export interface Reservation {
  readonly reservation_id: string;
  readonly user_id: string;
  readonly cabin: string;
  readonly insurance: 'yes' | 'no';
  readonly created_at: string;
  readonly flights: readonly { readonly flight_number: string; readonly date: string }[];
}

type Rule<Args> = Check<Args, DeskContext>;
type Cancellation = { readonly reservation_id: string };
type Booking = { readonly user_id: string; readonly payment_methods: readonly { readonly payment_id: string }[] };

const PAYMENT_LIMITS = { certificate: 1, credit_card: 1, gift_card: 3 };

/** The successful calls of some tools, oldest first. */
function answered(record: RunDiagnostics, ...tools: string[]): ToolCallDiagnostics[] {
  return tools
    .flatMap((name) => callsTo(record, name))
    .filter((call) => call.succeeded)
    .sort((a, b) => a.startedAt - b.startedAt || a.sequence - b.sequence);
}

/** A reservation as the tools last showed it. What the customer or the model says about it counts for nothing. */
function reservationOn(record: RunDiagnostics, id: string): Reservation | undefined {
  return answered(record, 'get_reservation_details', 'book_reservation', 'update_reservation_flights')
    .map((call): Reservation => {
      const shown: Reservation = JSON.parse(call.resultText);
      // The result of a change can still show the old cabin.
      return { ...shown, cabin: String(call.arguments?.cabin ?? shown.cabin) };
    })
    .findLast((reservation) => reservation.reservation_id === id);
}

function statusOn(record: RunDiagnostics, flight: Reservation['flights'][number]): string | undefined {
  return answered(record, 'get_flight_status').findLast(
    (call) => call.arguments?.flight_number === flight.flight_number && call.arguments.date === flight.date,
  )?.resultText;
}

/** Business class, a booking of the last 24 hours, and a trip whose flight the airline cancelled need no reason. */
function isFreeToCancel(reservation: Reservation, record: RunDiagnostics, now: string): boolean {
  return (
    reservation.cabin === 'business' ||
    Temporal.PlainDateTime.from(reservation.created_at).until(now).total('hours') <= 24 ||
    reservation.flights.some((flight) => statusOn(record, flight) === 'cancelled')
  );
}

const notFlown: Rule<Cancellation> = ({ reservation_id }, record, { context }) => {
  const flown = reservationOn(record, reservation_id)?.flights.find((flight) => {
    const status = statusOn(record, flight);
    return status ? status === 'flying' || status === 'landed' : flight.date < context.now.slice(0, 10);
  });
  if (flown) return { refuse: `${flown.flight_number} left on ${flown.date}. Hand a trip that has begun to a person.` };
};

const mayCancel: Rule<Cancellation> = ({ reservation_id }, record, { context }) => {
  const reservation = reservationOn(record, reservation_id);
  if (!reservation) return { refuse: `Look ${reservation_id} up before you cancel it.` };
  if (reservation.insurance === 'no' && !isFreeToCancel(reservation, record, context.now))
    return {
      refuse: `${reservation_id} is uninsured, below business class and over 24 hours old, and no flight of it is known to be cancelled.`,
    };
};

/** The record shows that there is insurance. Whether it covers the customer's reason is for a person to judge. */
const insuranceCovers: Rule<Cancellation> = ({ reservation_id }, record, { context }) => {
  const reservation = reservationOn(record, reservation_id);
  if (reservation?.insurance === 'yes' && !isFreeToCancel(reservation, record, context.now))
    return { ask: `Only its insurance lets ${reservation_id} be cancelled. Is the reason health or weather?` };
};

const paysFromProfile: Rule<Booking> = ({ user_id, payment_methods }, record) => {
  const lookup = answered(record, 'get_user_details').findLast((call) => call.arguments?.user_id === user_id);
  if (!lookup) return { refuse: `Look ${user_id} up before you charge them.` };
  const profile: { payment_methods: object } = JSON.parse(lookup.resultText);
  const foreign = payment_methods.find(({ payment_id }) => !Object.hasOwn(profile.payment_methods, payment_id));
  if (foreign) return { refuse: `${foreign.payment_id} is not in the profile of ${user_id}. Offer a method that is.` };
};

const paymentLimits: Rule<Booking> = ({ payment_methods }) => {
  const ids = [...new Set(payment_methods.map(({ payment_id }) => payment_id))];
  for (const [kind, limit] of Object.entries(PAYMENT_LIMITS)) {
    const count = ids.filter((id) => id.startsWith(kind)).length;
    if (count > limit) return { refuse: `A booking takes at most ${limit} ${kind}, and this one has ${count}.` };
  }
};

const changePaidByCard: Rule<{ readonly payment_id: string }> = ({ payment_id }) => {
  if (payment_id.startsWith('certificate')) return { refuse: 'A change is paid by credit card or gift card only.' };
};

/** The checks, by the name of the tool that they guard. */
export const policy = {
  cancel_reservation: [notFlown, mayCancel, insuranceCovers],
  book_reservation: [paysFromProfile, paymentLimits],
  update_reservation_flights: [changePaidByCard],
};
