"""A thin shell over the API. Commands import it lazily, so that --help is quick."""
