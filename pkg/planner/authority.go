package planner

const (
	// The forecast is on trial until it has seen every time of day twice, and trialReadings in all.
	trialSpan     = 2 * day
	trialReadings = 48
	// scoreDays is the memory of the comparison between the policies.
	scoreDays = 3
	// The forecast steps aside when it costs dismissAt times as much as reacting,
	// and returns at trustAt. The space between keeps chance from swapping them.
	dismissAt, trustAt = 1.10, 1.02
	// It also returns when reacting is short this many times as often as both it and the budget.
	maxOverspend = 1.25
	// maxBill, in mean loads, keeps the order for one absurd reading from deciding weeks of authority.
	maxBill = 100
)

// A standing is how far the forecast is believed.
type standing uint8

const (
	onTrial standing = iota
	trusted
	dismissed
)

func (s standing) policy() Policy {
	if s == trusted {
		return PolicyForecast
	}
	return PolicyReactive
}

func (s standing) why() string {
	return [...]string{
		onTrial:   "There is too little history to forecast, so Bellows follows recent demand.",
		trusted:   "Pods are ordered ahead of the demand that the forecast expects.",
		dismissed: "The forecast has lately done worse than reacting, so Bellows follows recent demand until it does better.",
	}[s]
}

// A record is a policy's mean pods and share of short steps, with the older steps fading.
type record struct {
	pods, short float64
}

func (r *record) add(o orders, load, meanLoad, rate float64) {
	r.pods += rate * (min(o.current(), maxBill*max(1, meanLoad)) - r.pods)
	r.short -= rate * r.short
	if o.judge(load) == short {
		r.short += rate
	}
}

func (r record) cost(price float64) float64 { return r.pods + price*r.short }

// authority decides which policy is in charge, from what each would have cost.
type authority struct {
	standing           standing
	trialLeft          int
	risk, rate         float64
	forecast, reactive record
}

func newAuthority(config Config) authority {
	return authority{
		trialLeft: max(trialReadings, config.steps(trialSpan)),
		risk:      config.Risk,
		rate:      1 / max(trialReadings, scoreDays*config.stepsPerDay()),
	}
}

// score judges both policies' orders against a load, at the given price of a short step.
func (a *authority) score(forecast, reactive orders, load, meanLoad, price float64) {
	a.forecast.add(forecast, load, meanLoad, a.rate)
	a.reactive.add(reactive, load, meanLoad, a.rate)
	if a.trialLeft > 1 {
		a.trialLeft--
		return
	}
	cost := a.forecast.cost(price) / a.reactive.cost(price)
	// Reacting does not win by overspending the budget, however many pods that saves.
	overspent := a.reactive.short / max(a.risk, a.forecast.short)
	switch {
	case cost > dismissAt && overspent <= 1:
		a.standing = dismissed
	case cost <= trustAt || overspent > maxOverspend || a.standing == onTrial:
		a.standing = trusted
	}
}
