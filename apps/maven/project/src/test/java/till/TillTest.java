package till;

import static org.junit.jupiter.api.Assertions.*;
import static org.mockito.Mockito.*;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TillTest {
    @ParameterizedTest
    @CsvSource({"tea, 360", "coffee, 720"})
    void addsTax(String item, int total) {
        assertEquals(total, new Till(new Prices()).total(List.of(item)));
    }

    @Test
    void refusesNothing() {
        assertThrows(IllegalArgumentException.class, () -> new Till(new Prices()).total(List.of()));
    }

    @Test
    void asksForEachPrice() {
        Prices prices = mock();
        when(prices.of(anyString())).thenReturn(10, 40);
        assertEquals(60, new Till(prices).total(List.of("tea", "tea")));
        verify(prices, times(2)).of("tea");
    }

    @Test
    void followsTheTaxRate() {
        try (var prices = mockStatic(Prices.class)) {
            prices.when(Prices::taxPercent).thenReturn(50);
            assertEquals(450, new Till(new Prices()).total(List.of("tea")));
        }
        assertEquals(20, Prices.taxPercent());
    }

    @Test
    void runsOnTheSameVirtualMachineAsMaven() {
        assertEquals(System.getProperty("maven.vm"), System.getProperty("java.vm.name"));
    }
}
