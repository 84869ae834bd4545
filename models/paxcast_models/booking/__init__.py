"""Final sales of a departure, forecast from its booking curve so far.

Days are whole numbers since 1970-01-01. A *lead* is a number of days before departure. An *origin* is the day at whose
end a forecast is made. A *case* is one departure at one origin. *Pickup* is what is sold from a lead on.
Arrays that hold several past departures for each forecast have the shape (departures, cases).
"""
